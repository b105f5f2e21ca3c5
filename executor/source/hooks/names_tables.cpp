#include "executor/source/hooks/names_tables.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/table_ref.hpp"
#include "common/sql_error.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/sources.hpp"

namespace stoker {

namespace {

using Type = duckdb::LogicalType;

const char *KindOf(const LakeState &lake, const LakeName &name, const CatalogSnapshot &catalog) {
    if (catalog.FindView(lake.RefTo(name.schema, name.name))) {
        return "materialized_view";
    }
    return name.is_view ? "view" : "table";
}

using LakesByAlias = std::map<std::string, std::shared_ptr<const LakeState>>;

//! A lake that cannot be reached is as it was last seen. One that was never read has no id.
LakesByAlias SyncLakes(const SystemScan &scan, bool wants_files = false) {
    auto &feed = scan.runtime.Services().feed;
    LakesByAlias lakes;
    for (const auto &[id, lake] : feed.Sync(scan.stop)) {
        lakes[lake->alias] = lake;
    }
    for (const auto &[id, catalog] : scan.runtime.Services().sources.remote.SyncCatalogs(wants_files, scan.stop)) {
        lakes[catalog->alias] = catalog;
    }
    for (const auto &failure : feed.Failures()) {
        lakes.try_emplace(failure.alias, std::make_shared<LakeState>(LakeState{.error = failure.error}));
    }
    return lakes;
}

//! For listings, in which a lake that was never read would pass for an empty one.
LakesByAlias ReadableLakes(const SystemScan &scan, bool wants_files) {
    auto lakes = SyncLakes(scan, wants_files);
    for (const auto &[alias, lake] : lakes) {
        if (lake->id.empty() || (!lake->has_names && lake->names.Size() == 0)) {
            throw SqlError("cannot read the lake \"{}\": {}", alias, lake->error);
        }
    }
    return lakes;
}

SystemTable<LakesByAlias::value_type> LakesTable() {
    using Row = LakesByAlias::value_type;
    const auto read = [](const SystemScan &scan) {
        const auto lakes = SyncLakes(scan);
        return std::vector<Row>(lakes.begin(), lakes.end());
    };
    return {.name = "lakes",
            .read = read,
            .columns = {{"database", Type::VARCHAR, &Row::first},
                        {"lake_id", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.second->id); }},
                        {"snapshot", Type::BIGINT,
                         [](const Row &row) {
                             return row.second->id.empty() ? std::nullopt : std::optional(row.second->snapshot_id);
                         }},
                        {"error", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.second->error); }}},
            .without_definitions = WithoutDefinitions::READ};
}

struct TableRow {
    std::string database;
    LakeName name;
    const char *kind;
    std::optional<SnapshotId> changed_snapshot;
};

std::vector<TableRow> ReadLakeTables(const SystemScan &scan) {
    const auto catalog = scan.runtime.Catalog();
    std::vector<TableRow> rows;
    for (const auto &[alias, lake] : ReadableLakes(scan, false)) {
        lake->names.Scan({}, [&](const LakeName &name) {
            const auto *table = lake->tables.Find(name.id);
            rows.push_back({alias, name, KindOf(*lake, name, *catalog),
                            table ? std::optional(table->changed_snapshot) : std::nullopt});
        });
    }
    return rows;
}

SystemTable<TableRow> TablesTable() {
    using Row = TableRow;
    return {.name = "lake_tables",
            .read = ReadLakeTables,
            .columns = {{"database", Type::VARCHAR, &Row::database},
                        {"schema", Type::VARCHAR, [](const Row &row) { return row.name.schema; }},
                        {"table_name", Type::VARCHAR, [](const Row &row) { return row.name.name; }},
                        {"table_id", Type::BIGINT, [](const Row &row) { return row.name.id; }},
                        {"kind", Type::VARCHAR, &Row::kind},
                        {"changed_snapshot", Type::BIGINT, &Row::changed_snapshot}}};
}

struct FileRow {
    std::string database;
    LakeName table;
    LakeFile file;
};

std::vector<FileRow> ReadLakeFiles(const SystemScan &scan) {
    std::vector<FileRow> rows;
    for (const auto &[alias, lake] : ReadableLakes(scan, true)) {
        for (const auto &[id, table] : lake->tables) {
            if (!lake->names.FindById(id)) {
                continue;
            }
            for (const auto *files : {&table.data_files, &table.delete_files}) {
                for (const auto &[file_id, file] : *files) {
                    rows.push_back({alias, *lake->names.FindById(id), file});
                }
            }
        }
    }
    return rows;
}

SystemTable<FileRow> FilesTable() {
    using Row = FileRow;
    return {.name = "lake_files",
            .read = ReadLakeFiles,
            .columns = {{"database", Type::VARCHAR, &Row::database},
                        {"schema", Type::VARCHAR, [](const Row &row) { return row.table.schema; }},
                        {"table_name", Type::VARCHAR, [](const Row &row) { return row.table.name; }},
                        {"kind", Type::VARCHAR,
                         [](const Row &row) {
                             return row.file.IsDeleteFile()           ? "delete"
                                    : row.file.role == FileRole::DATA ? "data"
                                                                      : "metadata";
                         }},
                        {"path", Type::VARCHAR, [](const Row &row) { return row.file.path; }},
                        {"size_bytes", Type::BIGINT, [](const Row &row) { return row.file.size_bytes; }},
                        {"snapshot", Type::BIGINT, [](const Row &row) { return row.file.commit_snapshot; }},
                        {"compute_group", Type::VARCHAR,
                         [](const Row &row) { return TextOrNull(row.file.writer_group.value_or("")); }},
                        {"is_compaction_output", Type::BOOLEAN,
                         [](const Row &row) { return row.file.is_compaction_output; }}},
            .without_definitions = WithoutDefinitions::READ};
}

} // namespace

void RegisterNamesTables(duckdb::ExtensionLoader &loader) {
    RegisterSystemTable(loader, LakesTable());
    RegisterSystemTable(loader, TablesTable());
    RegisterSystemTable(loader, FilesTable());
}

} // namespace stoker
