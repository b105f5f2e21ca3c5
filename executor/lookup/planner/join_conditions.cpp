#include "executor/lookup/planner/join_conditions.hpp"

#include "common/sql_error.hpp"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_any_join.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

namespace stoker {
namespace {

using duckdb::BoundCastExpression;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::LogicalOperatorType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

Expressions CopyConditions(duckdb::LogicalOperator &join) {
    Expressions conditions;
    if (join.type == LogicalOperatorType::LOGICAL_ANY_JOIN) {
        conditions.push_back(join.Cast<duckdb::LogicalAnyJoin>().condition->Copy());
    } else {
        const auto &comparison_join = join.Cast<duckdb::LogicalComparisonJoin>();
        for (const auto &condition : comparison_join.conditions) {
            conditions.push_back(duckdb::make_uniq<duckdb::BoundComparisonExpression>(
                condition.comparison, condition.left->Copy(), condition.right->Copy()));
        }
        if (comparison_join.predicate) {
            conditions.push_back(comparison_join.predicate->Copy());
        }
    }
    if (join.children[1]->type == LogicalOperatorType::LOGICAL_FILTER) {
        for (const auto &condition : join.children[1]->expressions) {
            conditions.push_back(condition->Copy());
        }
    }
    duckdb::LogicalFilter::SplitPredicates(conditions);
    return conditions;
}

//! Whether the cast gives each key a value of its own, which the cast back undoes.
bool KeepsKeysApart(const LogicalType &key, const LogicalType &compared) {
    if (key.IsIntegral()) {
        return compared.IsIntegral() || compared.id() == LogicalTypeId::DECIMAL ||
               (compared.id() == LogicalTypeId::DOUBLE && duckdb::GetTypeIdSize(key.InternalType()) <= sizeof(int32_t));
    }
    switch (key.id()) {
    case LogicalTypeId::DECIMAL:
        return compared.id() == LogicalTypeId::DECIMAL &&
               duckdb::DecimalType::GetScale(compared) >= duckdb::DecimalType::GetScale(key);
    case LogicalTypeId::FLOAT:
        return compared.id() == LogicalTypeId::DOUBLE;
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
        return compared.id() == LogicalTypeId::TIMESTAMP;
    default:
        return false;
    }
}

bool IsColumn(const Expression &expression) {
    return expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF;
}

//! DuckDB wraps both sides of some comparisons in a function that its hash and equality of the type already apply.
const Expression &WithoutNormalizing(Expression &side) {
    if (side.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) {
        return side;
    }
    const auto &call = side.Cast<duckdb::BoundFunctionExpression>();
    const bool normalizes =
        call.function.name == "normalized_interval" || call.function.name == "timetz_byte_comparable";
    return normalizes ? *call.children.front() : side;
}

//! An equality between one of the key's columns, perhaps converted, and a value that the table has no part in.
struct KeyEquality {
    const Expression &column;
    const Expression &value;
};

std::optional<KeyEquality> AsKeyEquality(const Expression &condition, duckdb::idx_t table_index,
                                         duckdb::column_t column) {
    if (condition.GetExpressionType() != duckdb::ExpressionType::COMPARE_EQUAL) {
        return std::nullopt;
    }
    const auto &equality = condition.Cast<duckdb::BoundComparisonExpression>();
    const auto &left = WithoutNormalizing(*equality.left);
    const auto &right = WithoutNormalizing(*equality.right);
    for (const auto &sides : {KeyEquality{left, right}, {right, left}}) {
        const auto read = ColumnsRead(sides.column, table_index);
        if (read.size() == 1 && read.contains(column) && ColumnsRead(sides.value, table_index).empty()) {
            return sides;
        }
    }
    return std::nullopt;
}

} // namespace

const duckdb::BoundColumnRefExpression *ColumnKeptApart(const Expression &expression) {
    const auto *inner = &expression;
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
        inner = expression.Cast<BoundCastExpression>().child.get();
        if (!KeepsKeysApart(inner->return_type, expression.return_type)) {
            return nullptr;
        }
    }
    const auto *column = IsColumn(*inner) ? &inner->Cast<duckdb::BoundColumnRefExpression>() : nullptr;
    return column && column->depth == 0 ? column : nullptr;
}

duckdb::unordered_set<duckdb::idx_t> ColumnsRead(const Expression &expression, duckdb::idx_t table_index) {
    duckdb::unordered_set<duckdb::idx_t> columns;
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(expression, [&](const auto &column) {
        if (column.binding.table_index == table_index) {
            columns.insert(column.binding.column_index);
        }
    });
    return columns;
}

JoinConditions SplitConditions(duckdb::LogicalOperator &join, const LookupTable &table,
                               const duckdb::vector<duckdb::column_t> &key_columns) {
    JoinConditions result{.others = CopyConditions(join)};
    for (const auto column : key_columns) {
        const auto &name = table.scan.names[column];
        const auto &type = table.scan.returned_types[column];
        duckdb::unique_ptr<Expression> probe;
        bool is_equated = false;
        for (auto &condition : result.others) {
            const auto equality = AsKeyEquality(*condition, table.projection.table_index, column);
            if (!equality) {
                continue;
            }
            is_equated = true;
            const auto &compared = equality->column.return_type;
            const bool is_widened = !IsColumn(equality->column) && ColumnKeptApart(equality->column);
            // A cast back that can round leaves the equality to be checked, which evaluates the value again.
            const bool is_exact = IsColumn(equality->column) || (is_widened && compared.IsIntegral());
            if (is_exact || (is_widened && !equality->value.IsVolatile())) {
                probe = BoundCastExpression::AddDefaultCastToType(equality->value.Copy(), type, true);
                if (is_exact) {
                    result.others.erase(result.others.begin() + (&condition - result.others.data()));
                }
                break;
            }
        }
        if (!is_equated) {
            throw SqlError("a lookup join needs an equality on the whole key of {}, and has none on \"{}\". Add one to "
                           "its ON clause, or use an ordinary join",
                           table.scan.GetTable()->name, name);
        }
        if (!probe) {
            result.obstacle = fmt::format("the condition converts the key column \"{}\"", name);
        }
        result.key.push_back(std::move(probe));
    }
    return result;
}

} // namespace stoker
