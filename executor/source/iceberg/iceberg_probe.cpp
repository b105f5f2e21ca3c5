#include "executor/source/iceberg/iceberg_probe.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/bound_plans.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/remote/remote_source.hpp"
#include "executor/source/table_entries.hpp"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stoker {
namespace {

using nlohmann::json;

//! A manifest's entry of this status is of a file that has left the table.
constexpr int DELETED = 2;

int64_t NumberIn(const json &object, const char *name) {
    const auto found = object.find(name);
    return found == object.end() || found->is_null() ? 0 : found->get<int64_t>();
}

TimePoint TimeIn(const json &object) {
    return TimePoint(std::chrono::milliseconds(NumberIn(object, "timestamp-ms")));
}

TableHead::Operation OperationOf(const json &snapshot) {
    const auto name = snapshot.value("/summary/operation"_json_pointer, "");
    using enum TableHead::Operation;
    return name == "append" ? APPEND : name == "replace" ? COMPACTION : OTHER;
}

std::vector<PartitionValue> PartitionOf(const duckdb::Value &fields) {
    std::vector<PartitionValue> partition;
    if (fields.IsNull() || fields.type().id() != duckdb::LogicalTypeId::STRUCT) {
        return partition;
    }
    for (const auto &value : duckdb::StructValue::GetChildren(fields)) {
        partition.push_back({duckdb::StructType::GetChildName(fields.type(), partition.size()), "identity",
                             value.IsNull() ? std::nullopt : std::optional(value.ToString())});
    }
    return partition;
}

const duckdb::Value &FieldOf(const duckdb::Value &record, std::string_view name) {
    static const duckdb::Value MISSING;
    const auto &fields = duckdb::StructType::GetChildTypes(record.type());
    const auto found =
        std::ranges::find(fields, name, [](const auto &field) -> std::string_view { return field.first; });
    return found == fields.end() ? MISSING : duckdb::StructValue::GetChildren(record)[found - fields.begin()];
}

class IcebergProbe final : public TableProbe {
public:
    TableHead Poll(BackgroundConnection &connection, const TableRef &table) override {
        TableHead head{.token = TokenOf("")};
        connection.WithContext([&](auto &context) { head.exists = FindTableEntry(context, table) != nullptr; });
        manifest_list.clear();
        if (!head.exists) {
            return head;
        }
        const auto response = connection.Query(fmt::format(
            "SELECT metadata::JSON FROM system.main.iceberg_load_table_response({})", QuoteString(table.Sql())));
        const auto metadata = json::parse(response->GetValue(0, 0).ToString());
        head.definition =
            TokenOf(fmt::format("{} {}", metadata.value("table-uuid", ""), NumberIn(metadata, "current-schema-id")));
        const auto current = NumberIn(metadata, "current-snapshot-id");
        times.clear();
        for (const auto &snapshot : metadata.value("snapshots", json::array())) {
            const auto id = NumberIn(snapshot, "snapshot-id");
            head.commits[id] = {NumberIn(snapshot, "parent-snapshot-id"), OperationOf(snapshot)};
            times[id] = TimeIn(snapshot);
            if (id == current) {
                manifest_list = snapshot.value("manifest-list", "");
                head.visible_at = list_time = times[id];
            }
        }
        // After a rollback the log has a later time for it.
        for (const auto &entry : metadata.value("snapshot-log", json::array())) {
            head.visible_at = NumberIn(entry, "snapshot-id") == current ? TimeIn(entry) : head.visible_at;
        }
        head.token = TokenOf(manifest_list);
        return head;
    }

    std::vector<LakeFile> ListFiles(BackgroundConnection &connection, const TableRef &table) override {
        auto before = std::exchange(manifests, {});
        if (manifest_list.empty()) {
            return {};
        }
        LakeFile list = Metadata(manifest_list, 0, list_time);
        connection.WithContext([&](duckdb::ClientContext &context) {
            // A scan brings the table's credentials, and fetches many manifests into the cache at once.
            const auto scan = BindTableScan(context, *FindTableEntry(context, table), 0);
            if (before.empty()) {
                scan->bind_data->Cast<duckdb::MultiFileBindData>().file_list->GetTotalFileCount();
            }
            list.size_bytes = duckdb::FileSystem::GetFileSystem(context)
                                  .OpenFile(manifest_list, duckdb::FileFlags::FILE_FLAGS_READ)
                                  ->GetFileSize();
        });
        std::vector<LakeFile> files{list};
        const auto listed = connection.Query(
            fmt::format("SELECT manifest_path, manifest_length, added_snapshot_id FROM system.main.read_avro({})",
                        QuoteString(manifest_list)));
        for (const auto &row : listed->Collection().Rows()) {
            const auto path = row.GetValue(0).ToString();
            auto known = before.extract(path);
            const auto &own = manifests[path] = known ? std::move(known.mapped()) : ReadManifest(connection, path);
            files.push_back(Metadata(path, row.GetValue(1).GetValue<uint64_t>(), TimeOf(row.GetValue(2))));
            files.insert(files.end(), own.begin(), own.end());
        }
        return files;
    }

private:
    static LakeFile Metadata(const std::string &path, uint64_t size_bytes, TimePoint time) {
        return {.path = path,
                .size_bytes = size_bytes,
                .role = FileRole::METADATA,
                .is_written_once = true,
                .commit_time = time};
    }

    //! The start of time for a snapshot that has expired.
    [[nodiscard]] TimePoint TimeOf(const duckdb::Value &snapshot) const {
        const auto found = snapshot.IsNull() ? times.end() : times.find(snapshot.GetValue<int64_t>());
        return found == times.end() ? TimePoint() : found->second;
    }

    std::vector<LakeFile> ReadManifest(BackgroundConnection &connection, const std::string &path) const {
        std::vector<LakeFile> files;
        const auto entries = connection.Query(
            fmt::format("SELECT data_file, snapshot_id FROM system.main.read_avro({}) WHERE status <> {}",
                        QuoteString(path), DELETED));
        for (const auto &row : entries->Collection().Rows()) {
            const auto file = row.GetValue(0);
            const auto &content = FieldOf(file, "content");
            files.push_back(
                {.path = FieldOf(file, "file_path").ToString(),
                 .size_bytes = FieldOf(file, "file_size_in_bytes").GetValue<uint64_t>(),
                 .row_count = FieldOf(file, "record_count").GetValue<uint64_t>(),
                 .role = content.IsNull() || content.GetValue<int>() == 0 ? FileRole::DATA : FileRole::DELETES,
                 .is_written_once = true,
                 .partition = PartitionOf(FieldOf(file, "partition")),
                 .commit_time = TimeOf(row.GetValue(1))});
        }
        return files;
    }

    std::string manifest_list;
    TimePoint list_time;
    //! By snapshot.
    std::map<int64_t, TimePoint> times;
    //! The live files of each, by its path. A manifest never changes.
    std::map<std::string, std::vector<LakeFile>> manifests;
};

} // namespace

std::unique_ptr<TableProbe> MakeIcebergProbe() {
    return std::make_unique<IcebergProbe>();
}

} // namespace stoker
