#include "executor/lookup/planner/key_values.hpp"

#include "executor/lookup/planner/join_conditions.hpp"
#include "executor/lookup/table_shape.hpp"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>

namespace stoker {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::hugeint_t;
using duckdb::Value;

//! DuckDB turns a list of consecutive integers into a range. A longer one is left to the scan, which may prune.
constexpr int64_t MAX_RANGE_VALUES = 4096;

const duckdb::BoundFunctionExpression *AsCall(const Expression &expression, std::initializer_list<const char *> names) {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) {
        return nullptr;
    }
    const auto &call = expression.Cast<duckdb::BoundFunctionExpression>();
    // A user's function may have the same name.
    const bool is_builtin = call.function.catalog_name.empty() || call.function.catalog_name == SYSTEM_CATALOG;
    return is_builtin && std::ranges::count(names, call.function.name) != 0 ? &call : nullptr;
}

class ValueLister {
public:
    ValueLister(duckdb::ClientContext &context, const ScannedColumn &column) : context(context), column(column) {}

    //! The shortest list that any of them gives.
    std::optional<Values> OfAll(std::vector<const Expression *> conditions) {
        std::optional<Values> shortest;
        Bounds bounds;
        const auto consider = [&](std::optional<Values> values) {
            if (values && (!shortest || values->size() < shortest->size())) {
                shortest = std::move(values);
            }
        };
        while (!conditions.empty()) {
            const auto &condition = *conditions.back();
            conditions.pop_back();
            if (condition.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
                for (const auto &part : condition.Cast<duckdb::BoundConjunctionExpression>().children) {
                    conditions.push_back(part.get());
                }
            } else {
                consider(Of(condition));
                Narrow(bounds, condition);
            }
        }
        consider(Enumerate(bounds));
        return shortest;
    }

private:
    //! Both are included.
    struct Bounds {
        std::optional<hugeint_t> lower;
        std::optional<hugeint_t> upper;
    };

    [[nodiscard]] bool IsColumn(const Expression &expression) const {
        const auto *read = ColumnKeptApart(expression);
        return read && read->binding == column.binding && read->return_type == column.type;
    }

    std::optional<Value> Constant(const Expression &expression) {
        Value value;
        const bool is_constant = expression.IsFoldable() && !expression.HasParameter() &&
                                 duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, value);
        return is_constant ? std::optional(std::move(value)) : std::nullopt;
    }

    //! A value that the column's type cannot hold equals no row, and neither does NULL.
    std::optional<Values> Compared(const Expression &side, const Values &candidates) const {
        Values values;
        for (const auto &candidate : candidates) {
            Value converted;
            std::string error;
            if (!candidate.IsNull() && candidate.type() != side.return_type) {
                return std::nullopt;
            }
            if (!candidate.IsNull() && candidate.DefaultTryCastAs(column.type, converted, &error)) {
                values.push_back(std::move(converted));
            }
        }
        return values;
    }

    std::optional<Values> OfEquality(const Expression &side, const Expression &other) {
        if (IsColumn(side)) {
            const auto value = Constant(other);
            return value ? Compared(side, {*value}) : std::nullopt;
        }
        // As in (a, b) = (1, 2), where a NULL equals a NULL.
        const auto *row = AsCall(side, {"row"});
        const auto tuple = row && other.return_type == side.return_type ? Constant(other) : std::nullopt;
        for (size_t i = 0; tuple && !tuple->IsNull() && i < row->children.size(); i++) {
            const auto &field = duckdb::StructValue::GetChildren(*tuple)[i];
            if (IsColumn(*row->children[i]) && !field.IsNull()) {
                return Compared(*row->children[i], {field});
            }
        }
        return std::nullopt;
    }

    std::optional<Values> OfIn(const duckdb::BoundOperatorExpression &in) {
        Values candidates;
        for (const auto &item : std::span(in.children).subspan(1)) {
            auto value = Constant(*item);
            if (!value) {
                return std::nullopt;
            }
            candidates.push_back(*std::move(value));
        }
        return Compared(*in.children.front(), candidates);
    }

    std::optional<Values> OfAny(const duckdb::BoundConjunctionExpression &alternatives) {
        Values values;
        for (const auto &alternative : alternatives.children) {
            auto more = OfAll({alternative.get()});
            if (!more) {
                return std::nullopt;
            }
            std::ranges::move(*more, std::back_inserter(values));
        }
        return values;
    }

    std::optional<Values> Of(const Expression &condition) {
        const auto type = condition.GetExpressionType();
        if (type == ExpressionType::COMPARE_EQUAL) {
            const auto &equality = condition.Cast<duckdb::BoundComparisonExpression>();
            auto values = OfEquality(*equality.left, *equality.right);
            return values ? values : OfEquality(*equality.right, *equality.left);
        }
        if (type == ExpressionType::COMPARE_IN) {
            const auto &in = condition.Cast<duckdb::BoundOperatorExpression>();
            return IsColumn(*in.children.front()) ? OfIn(in) : std::nullopt;
        }
        if (type == ExpressionType::CONJUNCTION_OR) {
            return OfAny(condition.Cast<duckdb::BoundConjunctionExpression>());
        }
        const auto *call = AsCall(condition, {"contains", "list_contains", "list_has", "array_contains", "array_has"});
        if (!call || call->children.size() != 2 || !IsColumn(*call->children[1]) ||
            call->children[0]->return_type.id() != duckdb::LogicalTypeId::LIST) {
            return std::nullopt;
        }
        const auto list = Constant(*call->children[0]);
        return list && !list->IsNull() ? Compared(*call->children[1], duckdb::ListValue::GetChildren(*list))
                                       : std::nullopt;
    }

    void Narrow(Bounds &bounds, const Expression &side, bool is_lower, const Expression &limit) {
        const auto &type = side.return_type;
        const bool is_integer = type.IsIntegral() && duckdb::GetTypeIdSize(type.InternalType()) <= sizeof(int64_t);
        const auto value = is_integer && IsColumn(side) ? Constant(limit) : std::nullopt;
        if (value && !value->IsNull() && value->type() == type) {
            const auto number = duckdb::IntegralValue::Get(*value);
            auto &bound = is_lower ? bounds.lower : bounds.upper;
            bound = is_lower ? std::max(number, bound.value_or(number)) : std::min(number, bound.value_or(number));
        }
    }

    void Narrow(Bounds &bounds, const Expression &condition) {
        const auto type = condition.GetExpressionType();
        if (condition.GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
            const auto &between = condition.Cast<duckdb::BoundBetweenExpression>();
            Narrow(bounds, *between.input, true, *between.lower);
            Narrow(bounds, *between.input, false, *between.upper);
        } else if (type == ExpressionType::COMPARE_GREATERTHANOREQUALTO ||
                   type == ExpressionType::COMPARE_LESSTHANOREQUALTO) {
            const auto &comparison = condition.Cast<duckdb::BoundComparisonExpression>();
            Narrow(bounds, *comparison.left, type == ExpressionType::COMPARE_GREATERTHANOREQUALTO, *comparison.right);
        }
    }

    [[nodiscard]] std::optional<Values> Enumerate(const Bounds &bounds) const {
        if (!bounds.lower || !bounds.upper || *bounds.upper - *bounds.lower >= MAX_RANGE_VALUES) {
            return std::nullopt;
        }
        Values values;
        for (auto number = *bounds.lower; number <= *bounds.upper; number += 1) {
            if (auto value = Value::HUGEINT(number); value.DefaultTryCastAs(column.type)) {
                values.push_back(std::move(value));
            }
        }
        return values;
    }

    duckdb::ClientContext &context;
    const ScannedColumn &column;
};

} // namespace

std::optional<Values> ListedValues(duckdb::ClientContext &context, std::span<const Expression *const> conditions,
                                   const ScannedColumn &column) {
    return ValueLister(context, column).OfAll({conditions.begin(), conditions.end()});
}

std::vector<uint64_t> HashCombinations(const std::vector<Values> &lists,
                                       const duckdb::vector<duckdb::LogicalType> &types) {
    size_t count = 1;
    for (const auto &list : lists) {
        count *= list.size();
    }
    std::vector<uint64_t> result;
    for (size_t first = 0; first < count; first += STANDARD_VECTOR_SIZE) {
        const auto size = std::min<size_t>(STANDARD_VECTOR_SIZE, count - first);
        duckdb::DataChunk keys;
        keys.Initialize(duckdb::Allocator::DefaultAllocator(), types, size);
        keys.SetCardinality(size);
        for (size_t row = 0; row < size; row++) {
            for (size_t part = 0, rest = first + row; part < lists.size(); rest /= lists[part++].size()) {
                keys.SetValue(part, row, lists[part][rest % lists[part].size()]);
            }
        }
        duckdb::Vector hashes(duckdb::LogicalType::HASH, size);
        HashKeys(keys, lists.size(), hashes);
        std::copy_n(duckdb::FlatVector::GetData<uint64_t>(hashes), size, std::back_inserter(result));
    }
    return result;
}

} // namespace stoker
