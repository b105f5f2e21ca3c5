#include "executor/source/table_scan.hpp"

#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/compat/lake_scan.hpp"
#include "executor/host/compat/lake_transaction.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/format.h>

namespace stoker {
namespace {

//! Each field's id, type, and value in the files that lack it.
void DescribeFields(const duckdb::vector<duckdb::MultiFileColumnDefinition> &columns, std::string &fields) {
    for (const auto &column : columns) {
        fields += fmt::format("{} {} {}\n", column.identifier.ToString(), column.type.ToString(),
                              column.default_expression ? column.default_expression->ToString() : "");
        DescribeFields(column.children, fields);
    }
}

} // namespace

StoredColumns ColumnsOfScan(const duckdb::FunctionData &scan) {
    const auto &bound = scan.Cast<duckdb::MultiFileBindData>();
    StoredColumns columns{.types = bound.types};
    DescribeFields(bound.reader_bind.schema, columns.fields);
    return columns;
}

duckdb::TableCatalogEntry *ScannedLakeTable(const duckdb::LogicalGet &scan) {
    return IsLakeScanFunction(scan) ? scan.GetTable().get() : nullptr;
}

std::optional<SnapshotId> ScannedSnapshot(duckdb::ClientContext &context, const duckdb::LogicalGet &scan) {
    const auto snapshot = SnapshotOfWholeTableScan(scan);
    if (!snapshot || !LakeTransaction(context, scan.GetTable()->catalog.GetAttached()).HasChanges()) {
        return snapshot;
    }
    // DuckLake withholds its statistics from a transaction that has changed this very table.
    duckdb::GetPartitionStatsInput input(scan.function, scan.bind_data.get());
    return scan.function.get_partition_stats(context, input).empty() ? std::nullopt : snapshot;
}

SnapshotId TransactionSnapshot(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table) {
    return LakeTransaction(context, table.catalog.GetAttached()).Snapshot().id;
}

std::optional<TimePoint> CommitTimeIfRestorable(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                SnapshotId snapshot) {
    const LakeTransaction lake(context, table.catalog.GetAttached());
    return lake.Metadata().kind == MetadataKind::DUCKDB ? std::nullopt : lake.CommitTime(snapshot);
}

bool IsPinned(duckdb::TableCatalogEntry &table) {
    return IsPinnedLake(table.catalog.GetAttached());
}

} // namespace stoker
