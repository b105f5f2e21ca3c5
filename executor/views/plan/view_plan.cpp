#include "executor/views/plan/view_plan.hpp"

#include "analyzer/views/query_text.hpp"
#include "analyzer/views/view_aliases.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/result_settings.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/plan/lake_types.hpp"
#include "executor/views/plan/query_sources.hpp"
#include "parser/lookup_rewrite.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <fmt/ranges.h>
#include <xxhash.h>

namespace stoker {

namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

struct Select {
    std::string sql;
    duckdb::vector<std::string> names;
    duckdb::vector<LogicalType> types;
};

Select BindSelect(duckdb::ClientContext &context, std::string sql, QuerySources &sources) {
    duckdb::Parser parser(context.GetParserOptions());
    parser.ParseQuery(sql);
    if (parser.statements.size() != 1 || parser.statements[0]->type != duckdb::StatementType::SELECT_STATEMENT) {
        throw SqlError(
            "a materialized view's query must be one SELECT. A PIVOT in it needs IN (...) to fix its columns");
    }
    if (!parser.statements[0]->named_param_map.empty()) {
        throw SqlError("a materialized view's query cannot take parameters");
    }
    const auto binder = duckdb::Binder::CreateBinder(context);
    binder->SetCatalogLookupCallback([&](duckdb::CatalogEntry &entry) { sources.NoteEntry(entry); });
    auto bound = binder->Bind(*parser.statements[0]);
    sources.NotePlan(*bound.plan);
    std::ranges::transform(bound.types, bound.types.begin(), duckdb::ExpressionBinder::ExchangeNullType);
    return {std::move(sql), std::move(bound.names), std::move(bound.types)};
}

//! Call it in a catch block. DuckDB's position is kept only where the text that it saw is the user's own.
[[noreturn]] void ThrowAsMistake(const std::exception &error, std::string_view clause, bool keep_position) {
    const duckdb::ErrorData data(error);
    if (IsInterrupt(error) || dynamic_cast<const SqlError *>(&error)) {
        throw;
    }
    auto text = ErrorText(error);
    if (const auto prefix = duckdb::Exception::ExceptionTypeToString(data.Type()) + " Error: ";
        text.starts_with(prefix)) {
        text.erase(0, prefix.size());
    }
    SqlError mistake("{}{}", clause, text);
    if (const auto position = data.ExtraInfo().find("position"); keep_position && position != data.ExtraInfo().end()) {
        const size_t offset = std::stoull(position->second);
        mistake.span = SourceSpan{offset, offset + 1};
    }
    throw SqlError(mistake);
}

//! Takes each column by its position in `inner`, counted from 0.
std::string Projection(const std::string &inner, const std::vector<std::pair<size_t, ViewColumn>> &columns) {
    std::vector<std::string> parts;
    for (const auto &[position, column] : columns) {
        const auto value = fmt::format("#{}", position + 1);
        parts.push_back(fmt::format("{} AS {}",
                                    column.type.empty() ? value : fmt::format("CAST({} AS {})", value, column.type),
                                    QuoteName(column.name)));
    }
    return fmt::format("SELECT {} FROM ({})", fmt::join(parts, ", "), inner);
}

//! A list that has just the query's names takes them by name, and any other by position. CREATE refuses a list for
//! which that matters, but format 1 stored some.
std::string WithColumnList(const Select &query, const std::vector<ViewColumn> &list) {
    if (list.size() != query.names.size()) {
        throw SqlError("the query gives {} columns, but the column list names {}", query.names.size(), list.size());
    }
    std::vector<std::pair<size_t, ViewColumn>> by_name;
    std::vector<std::pair<size_t, ViewColumn>> by_position;
    for (const auto &column : list) {
        const auto same =
            std::ranges::find_if(query.names, [&](auto &name) { return EqualsIgnoringCase(name, column.name); });
        if (same != query.names.end()) {
            by_name.emplace_back(same - query.names.begin(), column);
        }
        by_position.emplace_back(by_position.size(), column);
    }
    return Projection(query.sql, by_name.size() == list.size() ? by_name : by_position);
}

void FitToLake(Select &select) {
    std::vector<std::pair<size_t, ViewColumn>> columns;
    bool casts = false;
    for (size_t i = 0; i < select.types.size(); i++) {
        auto stored = TypeInLake(select.names[i], select.types[i]);
        const bool differs = HoldsHugeInteger(select.types[i]);
        columns.push_back({i, {select.names[i], differs ? stored.ToString() : ""}});
        if (differs) {
            select.types[i] = std::move(stored);
            casts = true;
        }
    }
    if (casts) {
        select.sql = Projection(select.sql, columns);
    }
}

void CheckTarget(duckdb::ClientContext &context, const Select &select, const TableRef &target) {
    const auto entry = FindTableEntry(context, target);
    if (!entry) {
        throw SqlError("the TO table {} does not exist", target.Display());
    }
    const auto &columns = entry->GetColumns();
    const bool is_lake = target.IsInLake();
    for (const auto &column : columns.Logical()) {
        // Writing such a column, even as NULL, makes DuckLake invalidate the database.
        if (is_lake && duckdb::TypeVisitor::Contains(column.Type(), LogicalTypeId::TIME_NS)) {
            TypeInLake(column.Name(), column.Type());
        }
    }
    for (const auto &name : select.names) {
        if (!columns.ColumnExists(name)) {
            throw SqlError("the TO table {} has no column named {}{}", target.Display(), QuoteName(name),
                           DidYouMean(name, columns.GetColumnNames()));
        }
        const auto &type = columns.GetColumn(name).Type();
        if (is_lake && TypeInLake(name, type).ToString() != type.ToString()) {
            throw SqlError("column {} of {} is of type {}, which a lake rounds. Make it {}", QuoteName(name),
                           target.Display(), type.ToString(), TypeInLake(name, type).ToString());
        }
    }
}

Select BindStoredRows(duckdb::ClientContext &context, const ViewDefinition &view, QuerySources &sources,
                      std::vector<std::string> &query_names) {
    const auto bind = [&](const std::string &sql, std::string_view clause = {}) {
        try {
            return BindSelect(context, sql, sources);
        } catch (const std::exception &error) {
            ThrowAsMistake(error, clause, sql == view.query.text && !RewriteLookupJoins(sql));
        }
    };
    auto select = bind(view.query.text);
    query_names = select.names;
    auto columns = view.query.columns;
    auto distinct_names = select.names;
    duckdb::QueryResult::DeduplicateColumns(distinct_names);
    if (columns.empty() && distinct_names != select.names) {
        std::ranges::transform(distinct_names, std::back_inserter(columns),
                               [](auto &name) { return ViewColumn{name}; });
    }
    if (!columns.empty()) {
        select = bind(WithColumnList(select, columns), "in the column list: ");
    }
    if (!view.query.order_by.empty()) {
        select = bind(fmt::format("SELECT * FROM ({}) ORDER BY {}", select.sql, fmt::join(view.query.order_by, ", ")),
                      "in the view's ORDER BY: ");
    }
    if (view.target) {
        CheckTarget(context, select, *view.target);
    } else if (view.table.IsInLake()) {
        FitToLake(select);
    }
    return select;
}

uint64_t HashOf(const std::string &text) {
    return XXH3_64bits(text.data(), text.size());
}

QueryMeaning MeaningOf(duckdb::ClientContext &context, const ViewDefinition &view, const QuerySources &sources,
                       const BoundQuery &bound) {
    std::set<std::string> tables;
    for (const auto &table : bound.sources) {
        tables.insert(ReadKey(table, view.Storage()));
    }
    auto environment =
        fmt::format("{} {} {}", view.query.time_zone, ChangedResultSettings(context), sources.host_functions);
    environment += fmt::to_string(fmt::join(sources.file_columns, ""));
    for (const auto &column : bound.columns) {
        environment += fmt::format(",{} {}", QuoteName(column.name), column.type);
    }
    std::vector<std::string> aliases(bound.sources.size());
    std::ranges::transform(bound.sources, aliases.begin(), &TableRef::database);
    return {HashOf(NormalizedQuery(view, aliases)), HashOf(fmt::format("{} {}", sources.definitions, tables)),
            HashOf(environment), !sources.host_functions.empty()};
}

ViewPlan Plan(duckdb::ClientContext &context, QuerySources sources, const ViewDefinition &view) {
    ViewPlan plan;
    auto &bound = plan.bound;
    auto select = BindStoredRows(context, view, sources, bound.query_names);
    for (size_t i = 0; i < select.names.size(); i++) {
        bound.columns.push_back({select.names[i], select.types[i].ToString()});
    }
    std::ranges::copy(sources.tables | std::views::values, std::back_inserter(bound.sources));
    bound.reads_watched_table = sources.reads_watched_table;
    bound.unskippable_reason = sources.unskippable_reason;
    plan.select = std::move(select.sql);
    plan.meaning = MeaningOf(context, view, sources, bound);
    plan.layouts = std::move(sources.layouts);
    return plan;
}

} // namespace

ViewDefinition Located(const ViewDefinition &view, const Databases &databases) {
    return UnderPresentAliases(view, [&](const std::string &database_id) {
        const auto database = databases.Find(database_id);
        return database ? std::optional(database->alias) : std::nullopt;
    });
}

void AdoptSessionOf(const ViewDefinition &view, const Databases &databases, bool is_store_shared,
                    BackgroundConnection &connection) {
    connection.Adopt({databases.LocateSearchPath(view.query.search_path), view.query.time_zone, {}});
    std::vector<std::string> aliases{databases.Locate(view.Storage()).value_or(view.Storage()).database};
    for (const auto &source : view.sources) {
        aliases.push_back(databases.Locate(source).value_or(source).database);
    }
    Serve(connection, ServedDefinition(view), aliases);
    AdoptResultSettings(*connection.Native().context, view.query.settings, !is_store_shared);
}

ViewPlan PlanView(BackgroundConnection &connection, const Databases &databases, const ViewDefinition &view) {
    ViewPlan plan;
    connection.WithContext(
        [&](duckdb::ClientContext &context) { plan = Plan(context, {databases, Allowed::ANYTHING}, view); });
    return plan;
}

ViewPlan PlanRepeatableView(duckdb::ClientContext &context, const Databases &databases, const ViewDefinition &view,
                            bool may_read_globs) {
    return Plan(context, {databases, may_read_globs ? Allowed::TABLES_AND_GLOBS : Allowed::TABLES}, view);
}

std::optional<TableInfo> LookUpTable(BackgroundConnection &connection, const TableRef &table) {
    std::optional<TableInfo> found;
    connection.WithContext([&](duckdb::ClientContext &context) { found = DescribeTable(context, table); });
    return found;
}

} // namespace stoker
