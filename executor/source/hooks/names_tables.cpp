#include "executor/source/hooks/names_tables.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/table_ref.hpp"
#include "common/sql_error.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/source/lake_feed.hpp"

namespace stoker {

namespace {

using duckdb::Value;

const char *KindOf(const LakeState &lake, const LakeName &name, const CatalogSnapshot &catalog) {
    if (catalog.FindView({LakeDatabaseId(lake.id), lake.alias, name.schema, name.name})) {
        return "materialized_view";
    }
    return name.is_view ? "view" : "table";
}

using LakesByAlias = std::map<std::string, std::shared_ptr<const LakeState>>;

//! A lake that cannot be reached is as it was last seen. One that was never read has no id.
LakesByAlias SyncLakes(const SystemScan &scan) {
    auto &feed = scan.runtime.Services().feed;
    LakesByAlias lakes;
    for (const auto &[id, lake] : feed.Sync(scan.stop)) {
        lakes[lake->alias] = lake;
    }
    for (const auto &failure : feed.Failures()) {
        lakes.try_emplace(failure.alias, std::make_shared<LakeState>(LakeState{.error = failure.error}));
    }
    return lakes;
}

//! For listings, in which a lake that was never read would pass for an empty one.
LakesByAlias ReadableLakes(const SystemScan &scan) {
    auto lakes = SyncLakes(scan);
    for (const auto &[alias, lake] : lakes) {
        if (lake->id.empty()) {
            throw SqlError("cannot read the lake \"{}\": {}", alias, lake->error);
        }
    }
    return lakes;
}

SystemRows ReadLakes(const SystemScan &scan) {
    SystemRows rows;
    for (const auto &[alias, lake] : SyncLakes(scan)) {
        const auto snapshot = lake->id.empty() ? std::nullopt : std::optional(lake->snapshot_id);
        rows.push_back({alias, TextOrNull(lake->id), IntegerOrNull(snapshot), TextOrNull(lake->error)});
    }
    return rows;
}

SystemRows ReadLakeTables(const SystemScan &scan) {
    const auto catalog = scan.runtime.Catalog();
    SystemRows rows;
    for (const auto &[alias, lake] : ReadableLakes(scan)) {
        lake->names.Scan({}, [&](const LakeName &name) {
            const auto *table = lake->tables.Find(name.id);
            rows.push_back({alias, name.schema, name.name, Value::BIGINT(name.id), KindOf(*lake, name, *catalog),
                            IntegerOrNull(table ? std::optional(table->changed_snapshot) : std::nullopt)});
        });
    }
    return rows;
}

SystemRows ReadLakeFiles(const SystemScan &scan) {
    SystemRows rows;
    for (const auto &[alias, lake] : ReadableLakes(scan)) {
        for (const auto &[id, table] : lake->tables) {
            const auto &name = *lake->names.FindById(id);
            for (const auto *files : {&table.data_files, &table.delete_files}) {
                for (const auto &[file_id, file] : *files) {
                    rows.push_back({alias, name.schema, name.name, file.data_file_id ? "delete" : "data", file.path,
                                    Value::UBIGINT(file.size_bytes), Value::BIGINT(file.commit_snapshot),
                                    TextOrNull(file.writer_group.value_or("")),
                                    Value::BOOLEAN(file.is_compaction_output)});
                }
            }
        }
    }
    return rows;
}

} // namespace

void RegisterNamesTables(duckdb::ExtensionLoader &loader) {
    using duckdb::LogicalType;
    RegisterSystemTable(loader, "lakes",
                        {{"database", LogicalType::VARCHAR},
                         {"lake_id", LogicalType::VARCHAR},
                         {"snapshot", LogicalType::BIGINT},
                         {"error", LogicalType::VARCHAR}},
                        ReadLakes, WithoutDefinitions::READ);
    RegisterSystemTable(loader, "lake_tables",
                        {{"database", LogicalType::VARCHAR},
                         {"schema", LogicalType::VARCHAR},
                         {"table_name", LogicalType::VARCHAR},
                         {"table_id", LogicalType::BIGINT},
                         {"kind", LogicalType::VARCHAR},
                         {"changed_snapshot", LogicalType::BIGINT}},
                        ReadLakeTables);
    RegisterSystemTable(loader, "lake_files",
                        {{"database", LogicalType::VARCHAR},
                         {"schema", LogicalType::VARCHAR},
                         {"table_name", LogicalType::VARCHAR},
                         {"kind", LogicalType::VARCHAR},
                         {"path", LogicalType::VARCHAR},
                         {"size_bytes", LogicalType::BIGINT},
                         {"snapshot", LogicalType::BIGINT},
                         {"compute_group", LogicalType::VARCHAR},
                         {"is_compaction_output", LogicalType::BOOLEAN}},
                        ReadLakeFiles, WithoutDefinitions::READ);
}

} // namespace stoker
