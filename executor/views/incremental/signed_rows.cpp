#include "executor/views/incremental/signed_rows.hpp"

#include <duckdb/function/scalar/operators.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

namespace stoker::incremental {

namespace {

using duckdb::ExpressionType;

Relation WhereWeight(const Relation &change, ExpressionType comparison) {
    return Where(change, Compare({Ref(Weight()), comparison, Integer(0)}));
}

Expr NegatedWeight() {
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments;
    arguments.push_back(Ref(Weight())->Copy());
    return std::make_shared<duckdb::BoundFunctionExpression>(
        Weight().type, duckdb::SubtractFunction::GetFunction(Weight().type), std::move(arguments), nullptr, true);
}

} // namespace

Relation NoChange(const Columns &columns) {
    return Empty(Merged(columns, {Weight()}));
}

Relation Signed(const Relation &rows, int64_t sign) {
    if (!Has(rows->columns, Weight())) {
        return With(rows, {{Weight(), Integer(sign)}});
    }
    return sign > 0 ? rows : With(rows, {{Weight(), NegatedWeight()}});
}

Relation Difference(const Relation &after, const Relation &before) {
    const auto added = Signed(after, 1);
    return UnionAll({added, Keep(Signed(before, -1), added->columns)});
}

Exprs Identity(duckdb::ClientContext &context, const Columns &columns) {
    auto parts = Refs(columns);
    for (const auto &column : columns) {
        if (column.type.IsFloating()) {
            parts.push_back(Call(context, "signbit", {Ref(column)}));
        } else if (HasLooseEquality(column.type)) {
            parts.push_back(Cast(Ref(column), duckdb::LogicalType::VARCHAR));
        }
    }
    return parts;
}

Relation Settle(Runner &runner, const Relation &change) {
    if (IsEmpty(change)) {
        return Empty(change->columns);
    }
    const auto sum = CallAggregate(runner.context, "sum", {Ref(Weight())});
    const auto total = NewColumn(sum->return_type);
    Aggregate aggregate{{}, {{total, sum}}};
    auto input = change;
    for (const auto &part : Identity(runner.context, Without(change->columns, Weight()))) {
        aggregate.groups.push_back(NameValue(input, part));
    }
    const auto summed = With(Make(std::move(aggregate), {input}), {{Weight(), Cast(Ref(total), Weight().type)}});
    return runner.Materialize(Keep(WhereWeight(summed, ExpressionType::COMPARE_NOTEQUAL), change->columns));
}

Totals TotalsOf(const Relation &materialized, const Column &column) {
    Totals totals;
    VisitColumn(materialized, column, [&](duckdb::Vector &values, duckdb::idx_t count) {
        for (const auto value : std::span(duckdb::FlatVector::GetData<int64_t>(values), count)) {
            (value > 0 ? totals.added : totals.removed) += std::abs(value);
            totals.greatest = std::max(totals.greatest, value);
        }
    });
    return totals;
}

Relation AddedRows(duckdb::ClientContext &context, const Relation &settled) {
    const auto columns = Without(settled->columns, Weight());
    const auto greatest = TotalsOf(settled).greatest;
    if (greatest == 0) {
        return Empty(columns);
    }
    const auto positive = WhereWeight(settled, ExpressionType::COMPARE_GREATERTHAN);
    return Keep(greatest == 1 ? positive : Repeat(context, positive, Ref(Weight())), columns);
}

Relation Removals(const Relation &settled) {
    return TotalsOf(settled).removed == 0 ? Empty(settled->columns)
                                          : WhereWeight(settled, ExpressionType::COMPARE_LESSTHAN);
}

} // namespace stoker::incremental
