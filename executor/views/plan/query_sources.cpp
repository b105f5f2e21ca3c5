#include "executor/views/plan/query_sources.hpp"

#include "common/sql_error.hpp"
#include "executor/source/databases.hpp"
#include "parser/lookup_rewrite.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/format.h>

#include <set>

namespace stoker {

namespace {

bool VariesBetweenCalls(duckdb::ScalarFunctionCatalogEntry &entry) {
    // DuckDB calls these consistent, though they read the clock or the session.
    static const std::set<std::string> UNMARKED = {"age", "current_localtime", "current_localtimestamp",
                                                   "current_setting"};
    // This one is volatile only to keep it from being folded.
    if (entry.name == "error") {
        return false;
    }
    return UNMARKED.contains(entry.name) || std::ranges::any_of(entry.functions.functions, [](const auto &function) {
               return function.GetStability() != duckdb::FunctionStability::CONSISTENT;
           });
}

bool ComputesItsRows(const std::string &table_function) {
    static const std::set<std::string> PURE = {"generate_series", "json_each",  "json_tree", "range",
                                               "repeat",          "repeat_row", "unnest"};
    return PURE.contains(table_function);
}

} // namespace

void QuerySources::NoteEntry(duckdb::CatalogEntry &entry) {
    using duckdb::CatalogType;
    if (entry.type == CatalogType::SCALAR_FUNCTION_ENTRY) {
        if (entry.name == "getvariable") {
            throw SqlError("a refresh runs in a session of its own, where getvariable() finds nothing. Put the value "
                           "in the query, a macro or a table");
        }
        if (VariesBetweenCalls(entry.Cast<duckdb::ScalarFunctionCatalogEntry>())) {
            NeverSkip(fmt::format("it calls {}()", entry.name));
        }
    } else if (entry.name == LOOKUP_FUNCTION) {
        NeverSkip("it has a lookup join");
    } else if (entry.internal) {
        return;
    } else if (entry.type == CatalogType::TABLE_ENTRY || entry.type == CatalogType::VIEW_ENTRY) {
        NoteTable(entry);
    } else if (entry.type == CatalogType::MACRO_ENTRY || entry.type == CatalogType::TABLE_MACRO_ENTRY) {
        for (const auto &overload : entry.Cast<duckdb::MacroCatalogEntry>().macros) {
            definitions += overload->ToSQL();
        }
    } else if (entry.type == CatalogType::TYPE_ENTRY) {
        definitions += entry.ToSQL();
    }
}

void QuerySources::NoteTable(duckdb::CatalogEntry &entry) {
    const auto database = databases.FindByAlias(entry.ParentCatalog().GetName());
    if (!database) {
        NeverSkip(fmt::format("Stoker cannot see changes to {}", entry.name));
        return;
    }
    const TableRef table{database->id, database->alias, entry.ParentSchema().name, entry.name};
    tables.emplace(table.Key(), table);
    if (entry.type == duckdb::CatalogType::VIEW_ENTRY) {
        definitions += entry.Cast<duckdb::ViewCatalogEntry>().GetQuery().ToString();
    } else if (database->IsLake() || database->type == "duckdb") {
        reads_watched_table = true;
    } else {
        NeverSkip(fmt::format("Stoker cannot see changes to {}", table.Display()));
    }
}

void QuerySources::NotePlan(const duckdb::LogicalOperator &plan) {
    if (plan.type == duckdb::LogicalOperatorType::LOGICAL_SAMPLE) {
        NeverSkip("it takes a sample");
    } else if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
        const auto &get = plan.Cast<duckdb::LogicalGet>();
        if (!get.GetTable() && !ComputesItsRows(get.function.name)) {
            NeverSkip(fmt::format("Stoker cannot see changes behind {}()", get.function.name));
        }
    }
    for (const auto &child : plan.children) {
        NotePlan(*child);
    }
}

void QuerySources::NeverSkip(std::string reason) {
    if (unskippable_reason.empty()) {
        unskippable_reason = std::move(reason);
    }
}

} // namespace stoker
