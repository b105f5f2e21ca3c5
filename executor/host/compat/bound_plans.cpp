#include "executor/host/compat/bound_plans.hpp"

#include "executor/host/compat/iceberg_scan.hpp"
#include "executor/host/compat/lake_scan.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/function/aggregate/distributive_function_utils.hpp>
#include <duckdb/function/aggregate/distributive_functions.hpp>
#include <duckdb/optimizer/expression_rewriter.hpp>
#include <duckdb/optimizer/rule/distributivity.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/subquery/flatten_dependent_join.hpp>

#include <set>

namespace stoker {

namespace {

//! The step that flattens subqueries knows a count, which must be 0 and not NULL over no rows, by the addresses of its
//! functions. In Python and the CLI the catalog's are those of another copy of DuckDB than the one that we call.
void UseOwnCounts(duckdb::LogicalOperator &plan) {
    for (const auto &child : plan.children) {
        UseOwnCounts(*child);
    }
    if (plan.type != duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
        return;
    }
    for (const auto &expression : plan.expressions) {
        auto &call = expression->Cast<duckdb::BoundAggregateExpression>();
        if (call.function.name == "count" || call.function.name == "count_star") {
            auto own =
                call.children.empty() ? duckdb::CountStarFun::GetFunction() : duckdb::CountFunctionBase::GetFunction();
            own.name = call.function.name;
            own.arguments = call.function.arguments;
            call.function = std::move(own);
        }
    }
}

} // namespace

duckdb::unique_ptr<duckdb::LogicalOperator>
BindFlatPlan(duckdb::ClientContext &context, const std::string &select,
             const std::function<void(duckdb::CatalogEntry &)> &note_entry) {
    duckdb::Parser parser(context.GetParserOptions());
    parser.ParseQuery(select);
    const auto binder = duckdb::Binder::CreateBinder(context);
    binder->SetCatalogLookupCallback(note_entry);
    return BindFlatPlan(*binder, *parser.statements[0]);
}

duckdb::unique_ptr<duckdb::LogicalOperator> BindFlatPlan(duckdb::Binder &binder, duckdb::SQLStatement &select) {
    auto plan = binder.Bind(select).plan;
    UseOwnCounts(*plan);
    plan = duckdb::FlattenDependentJoins::DecorrelateIndependent(binder, std::move(plan));
    plan->ResolveOperatorTypes();
    return plan;
}

void FactorDisjunctions(duckdb::ClientContext &context, duckdb::LogicalOperator &plan) {
    duckdb::ExpressionRewriter rewriter(context);
    rewriter.rules.push_back(duckdb::make_uniq<duckdb::DistributivityRule>(rewriter));
    rewriter.VisitOperator(plan);
}

bool OnlyComputes(const std::string &table_function) {
    static const std::set<std::string> PURE = {"generate_series", "json_each",  "json_tree", "range",
                                               "repeat",          "repeat_row", "unnest"};
    return PURE.contains(table_function);
}

bool ScansPresentRows(duckdb::ClientContext &context, const duckdb::LogicalGet &get) {
    auto table = get.GetTable();
    if (table->IsDuckTable()) {
        return get.function.name == "seq_scan";
    }
    if (const auto snapshot = SnapshotOfIcebergScan(*context.db, get.function)) {
        // At an earlier snapshot it has another entry, if its columns were others then.
        const auto present =
            table->schema.GetEntry(table->schema.GetCatalogTransaction(context), table->type, table->name);
        return get.parameters.empty() && present.get() == table.get() &&
               snapshot == SnapshotOfIcebergScan(*context.db, BindTableScan(context, *table, 0)->function);
    }
    return get.function.name == "ducklake_scan" && get.function.serialize &&
           SerializedScan(get) == SerializedScan(*BindTableScan(context, *table, 0));
}

duckdb::unique_ptr<duckdb::LogicalGet> BindTableScan(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                     duckdb::idx_t table_index) {
    duckdb::unique_ptr<duckdb::FunctionData> bind_data;
    auto function = table.GetScanFunction(context, bind_data, {duckdb::CatalogType::TABLE_ENTRY, table.name});
    duckdb::vector<duckdb::LogicalType> types;
    duckdb::vector<std::string> names;
    for (const auto &column : table.GetColumns().Logical()) {
        types.push_back(column.Type());
        names.push_back(column.Name());
    }
    return duckdb::make_uniq<duckdb::LogicalGet>(table_index, std::move(function), std::move(bind_data),
                                                 std::move(types), std::move(names), table.GetVirtualColumns());
}

} // namespace stoker
