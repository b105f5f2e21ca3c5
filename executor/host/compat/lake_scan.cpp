#include "executor/host/compat/lake_scan.hpp"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

namespace stoker {
namespace {

constexpr uint8_t SCAN_TABLE = 0;

//! Whoever gives a scan other files gives it another kind of list.
bool HasOwnFiles(const duckdb::LogicalGet &scan) {
    const auto &files = *scan.bind_data->Cast<duckdb::MultiFileBindData>().file_list;
    return std::string_view(typeid(files).name()).find("DuckLakeMultiFileList") != std::string_view::npos;
}

} // namespace

std::string SerializedScan(const duckdb::LogicalGet &scan) {
    duckdb::MemoryStream stream;
    duckdb::BinarySerializer serializer(stream);
    serializer.Begin();
    scan.function.serialize(serializer, scan.bind_data.get(), scan.function);
    serializer.End();
    return {duckdb::const_char_ptr_cast(stream.GetData()), stream.GetPosition()};
}

bool IsLakeScanFunction(const duckdb::LogicalGet &scan) {
    return scan.function.name == "ducklake_scan" && scan.bind_data;
}

std::optional<int64_t> SnapshotOfWholeTableScan(const duckdb::LogicalGet &scan) {
    if (!IsLakeScanFunction(scan) || !scan.function.serialize || !HasOwnFiles(scan)) {
        return std::nullopt;
    }
    auto bytes = SerializedScan(scan);
    duckdb::MemoryStream stream(duckdb::data_ptr_cast(bytes.data()), bytes.size());
    duckdb::BinaryDeserializer reader(stream);
    reader.Begin();
    reader.ReadProperty<std::string>(100, "catalog_name");
    reader.ReadProperty<std::string>(101, "schema_name");
    reader.ReadProperty<std::string>(102, "table_name");
    int64_t snapshot = 0;
    reader.ReadObject(103, "snapshot", [&](duckdb::Deserializer &fields) {
        snapshot = static_cast<int64_t>(fields.ReadProperty<duckdb::idx_t>(100, "snapshot_id"));
        fields.ReadProperty<duckdb::idx_t>(101, "schema_version");
        fields.ReadProperty<duckdb::idx_t>(102, "next_catalog_id");
        fields.ReadProperty<duckdb::idx_t>(103, "next_file_id");
    });
    return reader.ReadProperty<uint8_t>(104, "scan_type") == SCAN_TABLE ? std::optional(snapshot) : std::nullopt;
}

} // namespace stoker
