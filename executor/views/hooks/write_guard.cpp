#include "executor/views/hooks/write_guard.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_error.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/refresh/run_state_table.hpp"

#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/operator/logical_simple.hpp>

namespace stoker {
namespace {

using Kind = StatementWrite::Kind;

void RefuseChange(Kind kind, const TableRef &table) {
    const auto name = table.Display();
    switch (kind) {
    case Kind::ROWS:
    case Kind::APPEND:
        throw SqlError("{} is a materialized view, and only its refreshes write to it. Change its sources, and run "
                       "REFRESH MATERIALIZED VIEW",
                       name);
    case Kind::ALTER:
        throw SqlError("{} is a materialized view. Use ALTER MATERIALIZED VIEW to rename it or change its query", name);
    case Kind::CREATE:
        throw SqlError("{} is a materialized view. Drop it first, or use CREATE OR REPLACE MATERIALIZED VIEW", name);
    case Kind::DROP:
    case Kind::DEFINITIONS:
        break;
    }
}

bool IsLake(duckdb::ClientContext &context, const std::string &alias) {
    auto database = duckdb::DatabaseManager::Get(context).GetDatabase(context, alias);
    return database && database->GetCatalog().GetCatalogType() == "ducklake";
}

} // namespace

std::optional<TableRef> Resolve(const StatementWrite &write, const Runtime &runtime) {
    const auto database = runtime.Services().databases.FindByAlias(write.database);
    return database ? std::optional(TableRef{database->id, database->alias, write.schema, write.name}) : std::nullopt;
}

void LetDropViewDropOurs(duckdb::ClientContext &context, duckdb::LogicalOperator &plan, const Runtime &runtime) {
    auto *drop = plan.type == duckdb::LogicalOperatorType::LOGICAL_DROP
                     ? &plan.Cast<duckdb::LogicalSimple>().info->Cast<duckdb::DropInfo>()
                     : nullptr;
    if (!drop || drop->type != duckdb::CatalogType::VIEW_ENTRY) {
        return;
    }
    const TableRef name{{}, drop->catalog, drop->schema, drop->name};
    const auto entry = FindEntry(context, name);
    if (!entry || entry->type != duckdb::CatalogType::TABLE_ENTRY) {
        return;
    }
    const auto table = Resolve({Kind::DROP, name.database, name.schema, name.name}, runtime);
    if ((table && runtime.Catalog()->FindView(*table)) ||
        (IsLake(context, name.database) && HasLakeDefinition(context, name))) {
        drop->type = duckdb::CatalogType::TABLE_ENTRY;
    }
}

bool GuardViews(duckdb::ClientContext &context, const StatementWrite &write, const Runtime &runtime) {
    if (write.name.empty()) {
        return false;
    }
    const auto catalog = runtime.Catalog();
    const auto table = catalog->views.empty() ? std::nullopt : Resolve(write, runtime);
    if (const auto *view = table ? catalog->FindView(*table) : nullptr) {
        RefuseChange(write.kind, *table);
        if (const auto users = UsersOf(*catalog, *view); !users.empty()) {
            throw SqlError(
                "materialized view {} is used by {}. Drop those first, or use DROP MATERIALIZED VIEW ... CASCADE",
                table->Display(), ListViews(users));
        }
        return false;
    }
    // The session's own transaction knows, with no query and without the lake's id.
    const TableRef name{{}, write.database, write.schema, write.name};
    if (!IsLake(context, write.database) || !HasLakeDefinition(context, name)) {
        return false;
    }
    if (FindEntry(context, name)) {
        RefuseChange(write.kind, name);
    }
    return true;
}

} // namespace stoker
