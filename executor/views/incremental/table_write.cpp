#include "executor/views/incremental/table_write.hpp"

#include "executor/source/table_reader.hpp"
#include "executor/views/incremental/stored_types.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <fmt/ranges.h>

#include <set>

namespace stoker::incremental {

namespace {

//! DuckLake's DELETE holds each position in a tree, outside memory_limit. A patch is allowed more of them than
//! the emptying of a table, since its other way is a whole rewrite.
constexpr int64_t MAX_ROWS_TO_DELETE = 200'000;
//! Each delete rewrites a file's whole list of deleted positions. A row takes about this many times a position's bytes.
constexpr int64_t POSITIONS_PER_ROW = 10;
constexpr int64_t PATCHES_PER_MERGE = 16;
constexpr size_t MIN_FILES_TO_MERGE = 8;
constexpr uint64_t SMALLEST_TIER_BYTES = 64 << 10;
constexpr uint64_t MAX_MERGED_FILE_BYTES = 1 << 20;
constexpr uint64_t MAX_MERGE_BYTES = 16 << 20;

//! Files of one partition and about one size are merged, so that a row is written again only once for each tier.
Exprs FilesToMerge(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, const Column &file_name) {
    std::map<std::pair<bool, std::string>, std::vector<ListedFile>> tiers;
    for (const auto &file : TableReader(context, table).ListFiles()) {
        if (!file.IsInlined() && file.SizeBytes() < MAX_MERGED_FILE_BYTES) {
            const auto &path = file.info.path;
            tiers[{file.SizeBytes() >= SMALLEST_TIER_BYTES, path.substr(0, path.rfind('/'))}].push_back(file);
        }
    }
    Exprs is_chosen;
    uint64_t bytes = 0;
    for (const auto &[tier, files] : tiers) {
        if (files.size() < MIN_FILES_TO_MERGE) {
            continue;
        }
        for (size_t i = 0; i < files.size() && bytes < MAX_MERGE_BYTES; i++) {
            bytes += files[i].SizeBytes();
            is_chosen.push_back(
                Compare({Ref(file_name), duckdb::ExpressionType::COMPARE_EQUAL, Constant(files[i].info.path)}));
        }
    }
    return is_chosen;
}

void MergeSmallFiles(Runner &runner, StoredRows &rows, TableWrite &write) {
    const auto file_name = NewColumn(duckdb::LogicalType::VARCHAR);
    const auto is_chosen = FilesToMerge(runner.context, rows.table, file_name);
    if (is_chosen.empty()) {
        return;
    }
    const auto in_files =
        Where(rows.ScanWith(file_name, duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILENAME), Or(is_chosen));
    const auto moved = runner.Materialize(Keep(rows.Surviving(in_files), Merged(rows.columns, {rows.row_id})));
    write.removed_ids = UnionAll({write.removed_ids, Rename(moved, {rows.row_id}, write.removed_ids->columns)});
    write.added = UnionAll({write.added, Keep(moved, rows.columns)});
}

} // namespace

TableWrite WholeWrite(Relation materialized, const KeptTable &before) {
    const auto count = RowCount(materialized);
    return {.whole = std::move(materialized),
            .inserted = count,
            .after = {.rows = count, .inserted = before.inserted + count}};
}

TableWrite PlanWrite(Runner &runner, StoredRows &rows, const KeptTable &before) {
    if (!rows.HasChanged()) {
        return {.after = before};
    }
    const bool is_in_lake = !rows.table.IsDuckTable();
    const auto removed = RowCount(rows.removed_ids);
    auto after = before;
    after.rows = rows.RowCountAfter();
    after.deleted += removed;
    after.delete_work += removed > 0 ? after.deleted : 0;
    const bool is_worn = removed > MAX_ROWS_TO_DELETE || after.deleted > after.rows ||
                         after.delete_work > POSITIONS_PER_ROW * after.rows;
    // A column of that name hides the ids from DELETE.
    if (rows.table.ColumnExists("rowid") || (is_in_lake && (rows.IsSmall() || is_worn))) {
        return WholeWrite(runner.Materialize(rows.After()), before);
    }
    TableWrite write{.removed_ids = rows.removed_ids, .added = rows.added};
    if (is_in_lake && ++after.patches >= PATCHES_PER_MERGE) {
        MergeSmallFiles(runner, rows, write);
        after.patches = 0;
    }
    write.removed_ids = runner.Materialize(write.removed_ids);
    write.added = runner.Materialize(Keep(write.added, rows.columns));
    write.inserted = RowCount(write.added);
    after.inserted += write.inserted;
    write.after = after;
    return write;
}

std::string LayoutOf(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table) {
    std::set<std::string> files;
    if (!table.IsDuckTable()) {
        for (const auto &file : TableReader(context, table).ListFiles()) {
            files.insert(file.Identity());
        }
    }
    return fmt::to_string(fmt::join(files, "\n"));
}

void ApplyPatch(ConnectionRunner &runner, const TableRef &table, const TableWrite &write) {
    if (write.DeletesById() && runner.Execute(fmt::format("DELETE FROM {} WHERE rowid IN (", table.Sql()),
                                              write.removed_ids, ")") != RowCount(write.removed_ids)) {
        throw std::runtime_error(fmt::format("the row ids of {} are not unique", table.Display()));
    }
    if (write.inserted > 0) {
        runner.Execute("INSERT INTO " + table.Sql(), write.added);
    }
}

KeptTable WriteHiddenTable(ConnectionRunner &runner, const TableRef &table, const TableWrite &write,
                           const KeptTable *before) {
    if (!write.whole) {
        ApplyPatch(runner, table, write);
        return write.after;
    }
    auto after = write.after;
    Columns stored;
    std::vector<std::string> definitions;
    for (const auto &column : write.whole->columns) {
        stored.push_back(NewColumn(StoredType(column.type)));
        definitions.push_back(fmt::format("c{} {}", definitions.size(), stored.back().type.ToString()));
    }
    if (!before || before->rows > MAX_ROWS_TO_DELETE) {
        // Rows without columns are kept with the constant that a step gives for them.
        runner.connection.Execute(
            fmt::format("CREATE OR REPLACE TABLE {} ({})", table.Sql(),
                        stored.empty() ? "c0 BIGINT" : fmt::to_string(fmt::join(definitions, ", "))));
        after.inserted = after.rows;
    } else {
        runner.connection.Execute("DELETE FROM " + table.Sql());
    }
    if (after.rows > 0) {
        runner.Execute("INSERT INTO " + table.Sql(), Rename(write.whole, write.whole->columns, stored));
    }
    return after;
}

} // namespace stoker::incremental
