#include "executor/views/incremental/expression_import.hpp"

#include "common/invariant.hpp"
#include "executor/views/incremental/unmaintainable.hpp"

#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <fmt/format.h>

namespace stoker::incremental {

namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionIterator;

//! The name of the function that the expression itself calls, if that reads the clock or the session.
std::optional<std::string> ClockFunction(const Expression &expression);

std::optional<std::string> FindClockFunction(const Expression &expression) {
    auto found = ClockFunction(expression);
    ExpressionIterator::EnumerateChildren(expression, [&](const Expression &child) {
        if (auto inner = FindClockFunction(child)) {
            found = std::move(inner);
        }
    });
    return found;
}

std::optional<std::string> ClockFunction(const Expression &expression) {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) {
        return std::nullopt;
    }
    const auto &call = expression.Cast<duckdb::BoundFunctionExpression>();
    const auto &name = call.function.name;
    // This one is volatile only to keep it from being folded.
    if (name == "error") {
        return std::nullopt;
    }
    if (call.function.GetStability() == duckdb::FunctionStability::VOLATILE) {
        throw Unmaintainable(fmt::format("it calls {}()", name));
    }
    if (call.function.HasBindLambdaCallback() && call.bind_info) {
        if (const auto &body = call.bind_info->Cast<duckdb::ListLambdaBindData>().lambda_expr) {
            if (auto inner = FindClockFunction(*body)) {
                return inner;
            }
        }
    }
    // DuckDB calls the ones that are named here consistent.
    const bool varies = call.function.GetStability() != duckdb::FunctionStability::CONSISTENT ||
                        name.starts_with("current_") || (name == "age" && call.children.size() == 1);
    return varies ? std::optional(name) : std::nullopt;
}

bool ReadsColumns(const Expression &expression) {
    bool reads = false;
    ExpressionIterator::VisitExpressionClass(expression, ExpressionClass::BOUND_COLUMN_REF,
                                             [&](const Expression &) { reads = true; });
    return reads;
}

} // namespace

Column ExpressionImporter::Define(const duckdb::ColumnBinding &binding, duckdb::LogicalType type) {
    return columns[binding] = NewColumn(std::move(type));
}

Columns ExpressionImporter::Find(const duckdb::vector<duckdb::ColumnBinding> &bindings) const {
    Columns found;
    for (const auto &binding : bindings) {
        STOKER_CHECK(columns.contains(binding));
        found.push_back(columns.at(binding));
    }
    return found;
}

Expr ExpressionImporter::Import(const Expression &expression) {
    auto copy = expression.Copy();
    Convert(copy, false);
    return Share(std::move(copy));
}

Expr ExpressionImporter::ImportPredicate(const Expression &expression) {
    auto copy = expression.Copy();
    Convert(copy, sets_clock_apart);
    return Share(std::move(copy));
}

void ExpressionImporter::Convert(duckdb::unique_ptr<Expression> &expression, bool may_read_clock) {
    expression->ClearAlias();
    if (expression->GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
        const auto column = Find({expression->Cast<duckdb::BoundColumnRefExpression>().binding}).front();
        expression = Ref(column)->Copy();
        return;
    }
    if (may_read_clock && !ReadsColumns(*expression) && FindClockFunction(*expression)) {
        const auto column = ClockColumn(clock_terms.size(), expression->return_type);
        clock_terms.push_back(Share(std::exchange(expression, Ref(column)->Copy())));
        return;
    }
    if (const auto function = ClockFunction(*expression); function && sets_clock_apart) {
        throw Unmaintainable(fmt::format("it calls {}() other than for a bound of a filter", *function));
    }
    ExpressionIterator::EnumerateChildren(
        *expression, [&](duckdb::unique_ptr<Expression> &child) { Convert(child, may_read_clock); });
}

} // namespace stoker::incremental
