#include "executor/plugin/system/names_tables.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/table_ref.hpp"
#include "executor/host/lake/lake_feed.hpp"
#include "executor/plugin/system/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "parser/diagnostics/sql_error.hpp"

namespace stoker {

namespace {

const char *KindOf(const LakeState &lake, const LakeName &name, const CatalogSnapshot &catalog) {
    if (catalog.FindView({LakeDatabaseId(lake.id), lake.alias, name.schema, name.name})) {
        return "materialized_view";
    }
    return name.is_view ? "view" : "table";
}

//! A lake that cannot be reached is listed as it was last seen.
SystemRows ReadLakeTables(const SystemScan &scan) {
    auto &feed = scan.runtime.Services().feed;
    std::map<std::string, std::shared_ptr<const LakeState>> by_alias;
    for (const auto &[id, lake] : feed.Sync(scan.stop)) {
        by_alias[lake->alias] = lake;
    }
    for (const auto &failure : feed.Failures()) {
        if (!by_alias.contains(failure.alias)) {
            throw SqlError("cannot read the lake \"{}\": {}", failure.alias, failure.error);
        }
    }
    const auto catalog = scan.runtime.Catalog();
    SystemRows rows;
    for (const auto &[alias, lake] : by_alias) {
        lake->names.Scan({}, [&](const LakeName &name) {
            rows.push_back(
                {alias, name.schema, name.name, duckdb::Value::BIGINT(name.id), KindOf(*lake, name, *catalog)});
        });
    }
    return rows;
}

} // namespace

void RegisterNamesTables(duckdb::ExtensionLoader &loader) {
    using duckdb::LogicalType;
    RegisterSystemTable(loader, "lake_tables",
                        {{"database", LogicalType::VARCHAR},
                         {"schema", LogicalType::VARCHAR},
                         {"table_name", LogicalType::VARCHAR},
                         {"table_id", LogicalType::BIGINT},
                         {"kind", LogicalType::VARCHAR}},
                        ReadLakeTables);
}

} // namespace stoker
