#include "executor/lookup/planner/processing_time.hpp"

#include "common/sql_error.hpp"

#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

namespace stoker {
namespace {

using duckdb::ColumnBinding;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::LogicalOperator;
using Type = duckdb::LogicalOperatorType;

[[noreturn]] void RefuseTime() {
    throw SqlError("a lookup join reads the table as it is now, so its time must be proctime(), now(), "
                   "current_timestamp or a column defined as one of them");
}

bool IsPresentTime(const Expression &expression) {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) {
        return false;
    }
    const auto &name = expression.Cast<duckdb::BoundFunctionExpression>().function.name;
    return name == "now" || name == "get_current_timestamp" || name == "transaction_timestamp";
}

std::optional<ColumnBinding> AsColumn(const Expression &expression) {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) {
        return std::nullopt;
    }
    return expression.Cast<duckdb::BoundColumnRefExpression>().binding;
}

LogicalOperator *FindOperator(LogicalOperator &root, duckdb::idx_t table_index) {
    if (std::ranges::count(root.GetTableIndex(), table_index) != 0) {
        return &root;
    }
    for (auto &child : root.children) {
        if (auto *found = FindOperator(*child, table_index)) {
            return found;
        }
    }
    return nullptr;
}

bool IsProcessingTime(LogicalOperator &plan, ColumnBinding column) {
    const auto is_defined_by = [&](const duckdb::vector<duckdb::unique_ptr<Expression>> &definitions) {
        if (column.column_index >= definitions.size()) {
            return false;
        }
        const auto &definition = *definitions[column.column_index];
        return IsPresentTime(definition) || (AsColumn(definition) && IsProcessingTime(plan, *AsColumn(definition)));
    };
    const auto comes_from = [&](const duckdb::unique_ptr<LogicalOperator> &child) {
        const auto columns = child->GetColumnBindings();
        return column.column_index < columns.size() && IsProcessingTime(plan, columns[column.column_index]);
    };
    auto *origin = FindOperator(plan, column.table_index);
    switch (origin ? origin->type : Type::LOGICAL_INVALID) {
    case Type::LOGICAL_PROJECTION:
        return is_defined_by(origin->expressions);
    case Type::LOGICAL_AGGREGATE_AND_GROUP_BY: {
        const auto &aggregate = origin->Cast<duckdb::LogicalAggregate>();
        return column.table_index == aggregate.group_index && is_defined_by(aggregate.groups);
    }
    case Type::LOGICAL_UNION:
        return std::ranges::all_of(origin->children, comes_from);
    case Type::LOGICAL_CTE_REF: {
        const auto *cte = FindOperator(plan, origin->Cast<duckdb::LogicalCTERef>().cte_index);
        return cte && cte->type == Type::LOGICAL_MATERIALIZED_CTE && comes_from(cte->children.front());
    }
    default:
        return false;
    }
}

} // namespace

std::optional<ColumnBinding> BindProcessingTime(duckdb::ClientContext &context, duckdb::Binder &binder,
                                                const std::string &sql) {
    auto parsed = duckdb::Parser::ParseExpressionList(sql);
    if (parsed.size() != 1) {
        RefuseTime();
    }
    // A binder of its own, or naming a column of the left side would make the join lateral.
    const auto scratch = duckdb::Binder::CreateBinder(context, &binder);
    const auto time = duckdb::ExpressionBinder(*scratch, context).Bind(parsed.front());
    if (!IsPresentTime(*time) && (!AsColumn(*time) || time->return_type != duckdb::LogicalType::TIMESTAMP_TZ)) {
        RefuseTime();
    }
    return AsColumn(*time);
}

void RequireProcessingTime(LogicalOperator &plan, ColumnBinding column) {
    if (!IsProcessingTime(plan, column)) {
        RefuseTime();
    }
}

} // namespace stoker
