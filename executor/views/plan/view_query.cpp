#include "executor/views/plan/view_query.hpp"

#include "analyzer/views/view_aliases.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/databases.hpp"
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

//! A list that has just the query's names takes them by name, as in ClickHouse. Any other takes them by position.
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

bool IsHugeInteger(const LogicalType &type) {
    return type.id() == LogicalTypeId::HUGEINT || type.id() == LogicalTypeId::UHUGEINT;
}

//! What to cast to, for a type that a lake refuses or whose values its files would change. Else null.
const char *LakeAlternative(const LogicalType &type) {
    switch (type.id()) {
    case LogicalTypeId::INTERVAL:
        return "a number, with epoch_us(), or VARCHAR";
    case LogicalTypeId::ARRAY:
        return "a list";
    case LogicalTypeId::STRUCT:
        return duckdb::StructType::IsUnnamed(type) ? "a struct with named fields" : nullptr;
    case LogicalTypeId::VARCHAR:
        return duckdb::StringType::GetCollation(type).empty() ? nullptr : "VARCHAR without a collation";
    case LogicalTypeId::VARIANT:
        return "JSON";
    case LogicalTypeId::TIME_NS:
    case LogicalTypeId::TIME_TZ:
    case LogicalTypeId::ENUM:
    case LogicalTypeId::UNION:
    case LogicalTypeId::BIT:
    case LogicalTypeId::BIGNUM:
        return "VARCHAR";
    default:
        return nullptr;
    }
}

LogicalType TypeInLake(const std::string &column, const LogicalType &type) {
    duckdb::TypeVisitor::Contains(type, [&](const LogicalType &part) {
        if (const auto *alternative = LakeAlternative(part)) {
            throw SqlError("column {} is of type {}, which a lake cannot hold exactly. Make it {}", QuoteName(column),
                           type.ToString(), alternative);
        }
        return false;
    });
    // A lake's files would hold these as DOUBLE.
    return duckdb::TypeVisitor::VisitReplace(
        type, [](const LogicalType &part) { return IsHugeInteger(part) ? LogicalType::DECIMAL(38, 0) : part; });
}

void FitToLake(Select &select) {
    std::vector<std::pair<size_t, ViewColumn>> columns;
    bool casts = false;
    for (size_t i = 0; i < select.types.size(); i++) {
        auto stored = TypeInLake(select.names[i], select.types[i]);
        const bool differs = duckdb::TypeVisitor::Contains(select.types[i], IsHugeInteger);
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

duckdb::optional_ptr<duckdb::CatalogEntry> FindEntry(duckdb::ClientContext &context, const TableRef &table) {
    auto schema = duckdb::Catalog::GetCatalog(context, table.database)
                      .GetSchema(context, table.schema, duckdb::OnEntryNotFound::RETURN_NULL);
    return schema
               ? schema->GetEntry(schema->GetCatalogTransaction(context), duckdb::CatalogType::TABLE_ENTRY, table.name)
               : nullptr;
}

void CheckTarget(duckdb::ClientContext &context, const Select &select, const TableRef &target) {
    auto entry = FindEntry(context, target);
    if (!entry || entry->type != duckdb::CatalogType::TABLE_ENTRY) {
        throw SqlError("the TO table {} does not exist", target.Display());
    }
    const auto &columns = entry->Cast<duckdb::TableCatalogEntry>().GetColumns();
    const bool is_lake = !LakeIdIn(target.database_id).empty();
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

Select BindStoredRows(duckdb::ClientContext &context, const ViewDefinition &view, QuerySources &sources) {
    const auto bind = [&](const std::string &sql, std::string_view clause = {}) {
        try {
            return BindSelect(context, sql, sources);
        } catch (const std::exception &error) {
            ThrowAsMistake(error, clause, sql == view.query.text && !RewriteLookupJoins(sql));
        }
    };
    auto select = bind(view.query.text);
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
    } else if (!LakeIdIn(view.table.database_id).empty()) {
        FitToLake(select);
    }
    return select;
}

} // namespace

ViewDefinition Located(const ViewDefinition &view, const Databases &databases) {
    return UnderPresentAliases(view, [&](const std::string &database_id) {
        const auto database = databases.Find(database_id);
        return database ? std::optional(database->alias) : std::nullopt;
    });
}

void AdoptSessionOf(const ViewDefinition &view, const Databases &databases, BackgroundConnection &connection) {
    SessionInfo session{{}, view.query.time_zone, {}};
    for (const auto &schema : view.query.search_path) {
        if (const auto located = databases.Locate(schema)) {
            session.search_path.push_back({located->database, located->schema});
        }
    }
    connection.Adopt(session);
}

PlannedQuery PlanViewQuery(BackgroundConnection &connection, const Databases &databases, const ViewDefinition &view) {
    QuerySources sources(databases);
    Select select;
    connection.WithContext([&](duckdb::ClientContext &context) { select = BindStoredRows(context, view, sources); });

    PlannedQuery planned{.select = select.sql};
    planned.bound.reads_watched_table = sources.reads_watched_table;
    planned.bound.unskippable_reason = sources.unskippable_reason;
    auto meaning = sources.definitions;
    for (const auto &[key, table] : sources.tables) {
        planned.bound.sources.push_back(table);
        meaning += key;
    }
    for (size_t i = 0; i < select.names.size(); i++) {
        planned.bound.columns.push_back({select.names[i], select.types[i].ToString()});
        meaning += select.names[i] + planned.bound.columns.back().type;
    }
    planned.digest = XXH3_64bits(meaning.data(), meaning.size());
    return planned;
}

bool IsWithin(const TableRef &table, const TableRef &scope) {
    return table.database_id == scope.database_id &&
           (scope.schema.empty() || EqualsIgnoringCase(table.schema, scope.schema)) &&
           (scope.name.empty() || EqualsIgnoringCase(table.name, scope.name));
}

std::optional<TableInfo> LookUpTable(BackgroundConnection &connection, const TableRef &table) {
    std::optional<TableInfo> found;
    connection.WithContext([&](duckdb::ClientContext &context) {
        auto entry = FindEntry(context, table);
        if (!entry) {
            return;
        }
        found = TableInfo{table, entry->type != duckdb::CatalogType::TABLE_ENTRY};
        if (!found->is_view) {
            for (const auto &column : entry->Cast<duckdb::TableCatalogEntry>().GetColumns().Logical()) {
                found->columns.push_back({column.Name(), column.Type().ToString()});
            }
        }
    });
    return found;
}

} // namespace stoker
