#include "executor/lookup/planner/lookup_table.hpp"

#include "analyzer/lookup/lookup_options.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/lookup/planner/lookup_session.hpp"
#include "executor/lookup/planner/processing_time.hpp"
#include "executor/lookup/prober.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/table_scan.hpp"
#include "parser/scanner.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

namespace stoker {
namespace {

using duckdb::ColumnBinding;
using duckdb::ExpressionClass;
using duckdb::LogicalOperator;
using Type = duckdb::LogicalOperatorType;

constexpr const char *NEWEST_ROW_FUNCTION = "stoker_newest_row";
//! Before it come the row's number, its id and the next older row's, and the index's key.
constexpr size_t FIRST_CARRIED_ARGUMENT = 4;
//! Before it come the two halves of the time column's binding.
constexpr size_t FIRST_HINT_ARGUMENT = FIRST_CARRIED_ARGUMENT + 2;

duckdb::TableCatalogEntry &FindTable(duckdb::ClientContext &context, duckdb::Binder &binder, const std::string &name) {
    std::vector<std::string> parts;
    Scanner scanner(name);
    do {
        parts.push_back(scanner.Next().Unquoted());
    } while (scanner.Next().Is('.'));
    if (parts.size() > 3) {
        throw SqlError("a table's name has at most three parts, and {} has {}", name, parts.size());
    }
    parts.insert(parts.begin(), 3 - parts.size(), "");
    duckdb::Binder::BindSchemaOrCatalog(context, parts[0], parts[1]);
    auto &entry = *binder.EntryRetriever().GetEntry(parts[0], parts[1], {duckdb::CatalogType::TABLE_ENTRY, parts[2]});
    if (entry.type != duckdb::CatalogType::TABLE_ENTRY) {
        throw SqlError("{} is a plain view. A lookup join needs a lake table that has a lookup index", entry.name);
    }
    return entry.Cast<duckdb::TableCatalogEntry>();
}

TableRef NameOf(duckdb::TableCatalogEntry &table) {
    return {{}, table.catalog.GetName(), table.schema.name, table.name};
}

std::vector<ast::Option> PairUp(const std::vector<std::string> &texts) {
    std::vector<ast::Option> options;
    for (size_t i = 0; i + 1 < texts.size(); i += 2) {
        options.push_back({{texts[i]}, {texts[i + 1]}});
    }
    return options;
}

//! Keeps the first row of each key, unless the index knows that it may not be the newest.
void KeepNewestRows(duckdb::DataChunk &arguments, duckdb::ExpressionState &state, duckdb::Vector &result) {
    using duckdb::FlatVector;
    std::shared_ptr<LookupIndex> index;
    if (const auto session = state.HasContext() ? LookupSession::Of(state.GetContext()) : nullptr) {
        const auto found = session->bound_indexes.find(arguments.GetValue(3, 0).ToString());
        index = found == session->bound_indexes.end() ? nullptr : found->second.lock();
    }
    const auto version = index ? index->Newest() : nullptr;
    const bool has_doubts = version && version->order->HasDoubts();
    const auto column = [&](size_t place) {
        arguments.data[place].Flatten(arguments.size());
        return FlatVector::GetData<int64_t>(arguments.data[place]);
    };
    const auto *numbers = column(0);
    const auto *ids = column(1);
    const auto *older_ids = column(2);
    result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
    for (size_t i = 0; i < arguments.size(); i++) {
        const bool is_first = FlatVector::GetData<bool>(result)[i] = numbers[i] == 1;
        if (has_doubts && is_first && !FlatVector::IsNull(arguments.data[2], i) &&
            !version->order->IsSure(ids[i], older_ids[i])) {
            RefuseLostOrder(index->definition);
        }
    }
}

//! The plain SQL for the row of each key. `carried` holds SQL strings.
std::string NewestRowsSql(const TableRef &table, const LookupIndexDefinition &index,
                          const std::vector<std::string> &carried) {
    const auto column = [](const std::string &name) { return "stoker_table." + QuoteName(name); };
    std::vector<std::string> key(index.key_columns.size());
    std::ranges::transform(index.key_columns, key.begin(), column);
    const auto window = fmt::format("OVER (PARTITION BY {} ORDER BY {}stoker_table.rowid DESC)", fmt::join(key, ", "),
                                    index.sequence_field ? column(*index.sequence_field) + " DESC NULLS LAST, " : "");
    // Rows with a NULL in their key match nothing, so their order does not matter.
    const auto older_id = fmt::format("CASE WHEN {} IS NOT NULL THEN lead(stoker_table.rowid) {} END",
                                      fmt::join(key, " IS NOT NULL AND "), window);
    return fmt::format("SELECT * FROM {} AS stoker_table QUALIFY system.main.{}(row_number() {}, stoker_table.rowid, "
                       "{}, {}, {})",
                       table.Sql(), NEWEST_ROW_FUNCTION, window, index.sequence_field ? "NULL::BIGINT" : older_id,
                       QuoteString(index.Key()), fmt::join(carried, ", "));
}

} // namespace

std::vector<std::shared_ptr<LookupIndex>> IndexesOn(duckdb::TableCatalogEntry &table, LookupService &lookups) {
    auto name = NameOf(table);
    const auto database = lookups.Services().databases.FindByAlias(name.database);
    name.database_id = database ? database->id : "";
    return lookups.IndexesOn(name);
}

std::shared_ptr<LookupIndex> RequireIndex(duckdb::TableCatalogEntry &table, LookupService &lookups) {
    auto name = NameOf(table);
    if (IsPinned(table)) {
        throw SqlError("a lookup join reads the table as it is now, and {} is attached at a past snapshot. Use an "
                       "ordinary join",
                       QuoteNameIfNeeded(name.database));
    }
    const auto database = lookups.Services().databases.FindByAlias(name.database);
    if (!database || !database->IsLake()) {
        throw SqlError("a lookup join needs a DuckLake table, and {} is not in a lake. Use an ordinary join",
                       name.Display());
    }
    name.database_id = database->id;
    const auto indexes = lookups.IndexesOn(name);
    if (indexes.empty() || !indexes.front()->definition.name.empty()) {
        throw SqlError("{0} has no {1}lookup index. Declare its key with: CREATE LOOKUP INDEX ON {0} (column, ...)",
                       name.Display(), indexes.empty() ? "" : "unnamed ");
    }
    return indexes.front();
}

duckdb::unique_ptr<duckdb::TableRef> BindLookupTable(duckdb::ClientContext &context,
                                                     duckdb::TableFunctionBindInput &input, LookupService &lookups) {
    std::vector<std::string> arguments(input.inputs.size());
    std::ranges::transform(input.inputs, arguments.begin(), &duckdb::Value::ToString);
    if (arguments.size() % 2 != 0) {
        throw SqlError("a lookup join's hint needs a value for each name");
    }
    auto &table = FindTable(context, *input.binder, arguments[0]);
    const auto index = RequireIndex(table, lookups);
    std::ignore = IndexColumns(table, index->definition);
    const auto time_column = BindProcessingTime(context, *input.binder, arguments[1]);
    std::vector<std::string> carried(arguments.begin() + 2, arguments.end());
    ReadJoinOptions(PairUp(carried), index->definition.options);

    std::ranges::transform(carried, carried.begin(), QuoteString);
    carried.insert(carried.begin(), {time_column ? fmt::format("'{}'", time_column->table_index) : "''",
                                     time_column ? fmt::format("'{}'", time_column->column_index) : "''"});
    duckdb::Parser parser;
    parser.ParseQuery(NewestRowsSql(NameOf(table), index->definition, carried));
    context.registered_state->GetOrCreate<LookupSession>(LookupSession::KEY)->bound_indexes[index->definition.Key()] =
        index;
    input.binder->SetAlwaysRequireRebind();
    return duckdb::make_uniq<duckdb::SubqueryRef>(
        duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(parser.statements.front())));
}

duckdb::ScalarFunction NewestRowFunction() {
    using Type = duckdb::LogicalType;
    duckdb::ScalarFunction function(NEWEST_ROW_FUNCTION, {Type::BIGINT, Type::BIGINT, Type::BIGINT, Type::VARCHAR},
                                    Type::BOOLEAN, KeepNewestRows);
    function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
    function.SetFallible();
    function.varargs = duckdb::LogicalType::VARCHAR;
    return function;
}

std::optional<LookupTable> LookupTable::Match(LogicalOperator &root) {
    std::vector<LogicalOperator *> chain;
    auto *next = &root;
    for (const auto type : {Type::LOGICAL_PROJECTION, Type::LOGICAL_FILTER, Type::LOGICAL_WINDOW, Type::LOGICAL_GET}) {
        if (!next || next->type != type) {
            return std::nullopt;
        }
        chain.push_back(next);
        next = next->children.empty() ? nullptr : next->children.front().get();
    }
    auto &filters = chain[1]->expressions;
    auto &scan = chain[3]->Cast<duckdb::LogicalGet>();
    if (filters.size() != 1 || filters[0]->GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) {
        return std::nullopt;
    }
    const auto &call = filters[0]->Cast<duckdb::BoundFunctionExpression>();
    if (call.function.name != NEWEST_ROW_FUNCTION || call.children.size() < FIRST_HINT_ARGUMENT || !scan.GetTable() ||
        root.expressions.size() != scan.returned_types.size()) {
        return std::nullopt;
    }
    std::vector<std::string> carried;
    for (const auto &argument : std::span(call.children).subspan(FIRST_CARRIED_ARGUMENT)) {
        if (argument->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
            return std::nullopt;
        }
        carried.push_back(argument->Cast<duckdb::BoundConstantExpression>().value.ToString());
    }
    return LookupTable{root.Cast<duckdb::LogicalProjection>(), *filters[0], scan,
                       carried[0].empty()
                           ? std::nullopt
                           : std::optional(ColumnBinding(std::stoull(carried[0]), std::stoull(carried[1]))),
                       PairUp({carried.begin() + 2, carried.end()})};
}

void LookupTable::Decline(const std::string &reason) const {
    filter.SetAlias("lookup index not used: " + reason);
}

} // namespace stoker
