#include "executor/views/plan/query_sources.hpp"

#include "analyzer/views/query_text.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/bound_plans.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/folder/folder_tables.hpp"
#include "parser/lookup_rewrite.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/ranges.h>

#include <set>

namespace stoker {

namespace {

constexpr duckdb::transaction_t SYSTEM_TRANSACTION_ID = 1;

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

std::vector<std::string> ColumnsOf(const duckdb::LogicalGet &scan) {
    std::vector<std::string> columns;
    for (const auto &column : scan.GetColumnIds()) {
        columns.push_back(QuoteName(scan.GetColumnName(column)) + scan.GetColumnType(column).ToString());
    }
    return columns;
}

} // namespace

void QuerySources::NoteEntry(duckdb::CatalogEntry &entry) {
    using duckdb::CatalogType;
    if (entry.type == CatalogType::SCALAR_FUNCTION_ENTRY || entry.type == CatalogType::AGGREGATE_FUNCTION_ENTRY) {
        NoteFunction(entry);
    } else if (entry.name == LOOKUP_FUNCTION) {
        NeverSkip("it has a lookup join");
    } else if (allowed != Allowed::ANYTHING && entry.type == CatalogType::TABLE_FUNCTION_ENTRY &&
               !OnlyComputes(entry.name) && (allowed != Allowed::TABLES_AND_GLOBS || !ReadsParquet(entry.name))) {
        NeverSkip(fmt::format("Stoker cannot see changes behind {}()", entry.name));
    } else if (entry.internal) {
        return;
    } else if (entry.type == CatalogType::TABLE_ENTRY || entry.type == CatalogType::VIEW_ENTRY) {
        NoteTable(entry);
    } else if (entry.type == CatalogType::MACRO_ENTRY || entry.type == CatalogType::TABLE_MACRO_ENTRY) {
        for (const auto &overload : entry.Cast<duckdb::MacroCatalogEntry>().macros) {
            NoteDefinition(entry, overload->ToSQL());
        }
    } else if (entry.type == CatalogType::TYPE_ENTRY) {
        NoteDefinition(entry, entry.ToSQL());
    }
}

void QuerySources::NoteFunction(duckdb::CatalogEntry &entry) {
    if (entry.name == "getvariable") {
        throw SqlError("a refresh runs in a session of its own, where getvariable() finds nothing. Put the value "
                       "in the query, a macro or a table");
    }
    if (entry.type == duckdb::CatalogType::SCALAR_FUNCTION_ENTRY &&
        VariesBetweenCalls(entry.Cast<duckdb::ScalarFunctionCatalogEntry>())) {
        NeverSkip(fmt::format("it calls {}()", entry.name));
    }
    // DuckDB and its extensions register theirs in a system transaction, and a host in one of its own.
    if (entry.timestamp > SYSTEM_TRANSACTION_ID) {
        static const auto process = duckdb::UUID::ToString(duckdb::UUID::GenerateRandomUUID());
        host_functions.insert(fmt::format("{} {} {} {}", entry.name, process, entry.oid, entry.timestamp.load()));
    }
}

void QuerySources::NoteDefinition(const duckdb::CatalogEntry &entry, const std::string &text) {
    // A database goes by the order in which the query met it, since its alias may change. A lake puts that alias into
    // the text of its views too.
    const auto &alias = entry.ParentCatalog().GetName();
    const auto number = defining_databases.emplace(alias, defining_databases.size()).first->second;
    definitions.insert(fmt::format("{}.{}.{}{}", number, QuoteName(FoldCase(entry.ParentSchema().name)),
                                   QuoteName(FoldCase(entry.name)), NormalizedSql(text, {alias})));
}

std::string QuerySources::NoteTable(duckdb::CatalogEntry &entry) {
    const auto database = databases.FindByAlias(entry.ParentCatalog().GetName());
    if (!database) {
        NeverSkip(fmt::format("Stoker cannot see changes to {}", entry.name));
        return {};
    }
    const TableRef table{database->id, database->alias, entry.ParentSchema().name, entry.name};
    if (entry.type == duckdb::CatalogType::VIEW_ENTRY) {
        auto &view = entry.Cast<duckdb::ViewCatalogEntry>();
        NoteDefinition(entry, fmt::format("({}) {}", fmt::join(view.aliases, ","), view.GetQuery().ToString()));
    } else if (database->IsLake() || database->type == "duckdb" || database->is_polled) {
        reads_watched_table = true;
    } else {
        NeverSkip(fmt::format("Stoker cannot see changes to {}", table.Display()));
    }
    return tables.emplace(table.Key(), table).first->first;
}

void QuerySources::NoteScan(const duckdb::LogicalGet &scan) {
    auto table = scan.GetTable();
    if (!table) {
        const auto globs = GlobsOf(scan);
        for (const auto &glob : globs) {
            tables.emplace(glob.Key(), glob);
            reads_watched_table = true;
            // The files decide its columns, and a new one can change their types.
            file_columns.insert(fmt::format("{} {}", glob.Key(), ColumnsOf(scan)));
        }
        // A scan that has no arguments is of a table that the binder has looked up.
        const bool is_of_entry = scan.function.name == "delta_scan" && scan.parameters.empty();
        if (globs.empty() && !is_of_entry && !OnlyComputes(scan.function.name)) {
            NeverSkip(fmt::format("Stoker cannot see changes behind {}()", scan.function.name));
        }
        return;
    }
    // A function such as table_changes finds its table by itself, and reads more than its present rows.
    const bool is_call = !scan.parameters.empty();
    const bool reads_layout = std::ranges::any_of(scan.GetColumnIds(), [](const duckdb::ColumnIndex &column) {
        return column.IsVirtualColumn() && !column.IsEmptyColumn();
    });
    if (is_call || reads_layout) {
        layouts.insert(NoteTable(*table));
    }
    if (is_call) {
        NeverSkip(fmt::format("it reads the history of {}", table->name));
    }
}

void QuerySources::NotePlan(const duckdb::LogicalOperator &plan) {
    if (plan.type == duckdb::LogicalOperatorType::LOGICAL_SAMPLE) {
        NeverSkip("it takes a sample");
    } else if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
        NoteScan(plan.Cast<duckdb::LogicalGet>());
    }
    for (const auto &child : plan.children) {
        NotePlan(*child);
    }
}

void QuerySources::NeverSkip(std::string reason) {
    if (allowed != Allowed::ANYTHING) {
        throw SqlError("{}", reason);
    }
    if (unskippable_reason.empty()) {
        unskippable_reason = std::move(reason);
    }
}

} // namespace stoker
