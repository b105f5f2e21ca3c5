#include "executor/source/iceberg/iceberg_source.hpp"

#include "executor/host/compat/bound_plans.hpp"
#include "executor/host/compat/iceberg_scan.hpp"
#include "executor/host/compat/lake_files.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/table_delta.hpp"
#include "executor/source/table_entries.hpp"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/format.h>

namespace stoker {
namespace {

std::vector<VersionFile> FilesOf(const duckdb::LogicalGet &scan) {
    std::vector<VersionFile> files;
    for (const auto &file : scan.bind_data->Cast<duckdb::MultiFileBindData>().file_list->Files()) {
        files.push_back({LakeFileOption(file, "sequence_number").GetValue<int64_t>(), file.path});
    }
    return files;
}

} // namespace

std::optional<Version> IcebergSource::VersionOf(duckdb::ClientContext &context, const TableRef &table) {
    auto entry = FindTableEntry(context, table);
    if (!entry) {
        return std::nullopt;
    }
    const auto scan = BindTableScan(context, *entry, 0);
    const auto snapshot = SnapshotOfIcebergScan(*context.db, scan->function).value();
    Version version{.identity = "iceberg", .table_id = snapshot.id, .token = TokenOf(snapshot.manifest_list)};
    NoteFiles(version, FilesOf(*scan));
    NoteScan(context, version, *scan);
    // A scan can lag the catalog, by a writer's clock or by MAX_TABLE_STALENESS, and no commit will say when that ends.
    if (const auto known = feed.Find(table); known && known->head.token != version.token) {
        feed.AnnounceAgain(table);
    }
    return version;
}

bool IcebergSource::IsAll(TableHead::Operation operation, const TableRef &table, const Version &from,
                          const Version &to) {
    auto known = feed.Find(table);
    if (!known || !known->head.commits.contains(to.table_id)) {
        feed.Sync({.tables = {table}}, {});
        known = feed.Find(table);
    }
    if (!known || from.identity != to.identity) {
        return false;
    }
    const auto &commits = known->head.commits;
    auto id = to.table_id;
    for (size_t steps = 0; id != from.table_id; steps++) {
        const auto commit = commits.find(id);
        if (commit == commits.end() || commit->second.operation != operation || steps == commits.size()) {
            return false;
        }
        id = commit->second.parent;
    }
    return id != to.table_id;
}

Change IcebergSource::Between(duckdb::ClientContext &, const TableRef &table, const Version &from, const Version &to,
                              bool) {
    if (from.identity != to.identity) {
        return Change::UNKNOWN;
    }
    const bool is_same =
        from.columns == to.columns &&
        (from.token == to.token || (from.table_id != 0 && IsAll(TableHead::Operation::COMPACTION, table, from, to)));
    return is_same ? Change::NONE : Change::MODIFIED;
}

std::string IcebergSource::ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                           const Version &to) {
    if (from.columns != to.columns) {
        return fmt::format("the columns of {} have changed", table.Display());
    }
    const bool has_only_grown = IsAll(TableHead::Operation::APPEND, table, from, to) &&
                                AddedFiles(FilesOf(*BindTableScan(context, *FindTableEntry(context, table), 0)), from);
    return has_only_grown ? "" : fmt::format("{} is an Iceberg table, and has had more than appends", table.Display());
}

std::unique_ptr<TableDelta> IcebergSource::OpenDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                     const Version &from, const Version &to) {
    auto added = AddedFiles(FilesOf(*BindTableScan(context, table, 0)), from).value();
    return RowsOfFiles(context, table, std::move(added), to.row_count - from.row_count);
}

} // namespace stoker
