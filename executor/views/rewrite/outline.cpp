#include "executor/views/rewrite/outline.hpp"

#include "executor/views/rewrite/view_rows.hpp"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>

#include <set>

namespace stoker::rewrite {
namespace {

Exprs Joined(Exprs first, const Exprs &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

//! What the block computes for each of its single rows, outside aggregates.
Exprs RowValuesOf(const Block &block) {
    return Joined(block.predicates, block.is_grouped ? block.groups : block.outputs);
}

Expr FirstArgument(const Expr &call) {
    const auto &arguments = call->Cast<duckdb::BoundAggregateExpression>().children;
    return arguments.empty() ? Integer(1) : WithoutCasts(Expr(call, arguments[0].get()));
}

} // namespace

ViewOutline::ViewOutline(PlanKeys &keys, const Block &view) : is_grouped(view.is_grouped) {
    const BlockKeys of_view(keys, view);
    inputs = of_view.inputs;
    conditions = ConditionsOf(keys, view.predicates, of_view.columns);
    for (const auto &value : RowValuesOf(view)) {
        for (const auto &column : ColumnsOf(value)) {
            known.insert(of_view.columns.at(column.id));
        }
    }
    for (const auto &call : CallsIn(view.outputs)) {
        known.insert(KeyOf("argument", {keys.Of(*FirstArgument(call), of_view.columns)}));
    }
}

QueryOutline::QueryOutline(PlanKeys &keys, const Block &query)
    : of_query(keys, query), facts(ConditionsOf(keys, Joined(query.predicates, query.constraints), of_query.columns)),
      is_grouped(query.is_grouped) {
    std::set<Key> leaves;
    std::map<uint64_t, Key> input_of;
    for (size_t i = 0; i < query.inputs.size(); i++) {
        has_self_join = !leaves.insert(keys.Of(query.inputs[i]).rows).second || has_self_join;
        for (const auto &column : query.inputs[i]->columns) {
            input_of[column.id] = of_query.inputs[i];
        }
    }
    const auto add_need = [&](Key whole, const Expr &value) {
        auto &need = needs.emplace_back(whole);
        for (const auto &column : ColumnsOf(value)) {
            need.columns.emplace_back(input_of.at(column.id), of_query.columns.at(column.id));
        }
    };
    for (const auto &value : RowValuesOf(query)) {
        if (value->GetExpressionType() != duckdb::ExpressionType::OPERATOR_IS_NOT_NULL) {
            add_need(0, value);
        }
    }
    for (const auto &call : CallsIn(query.outputs)) {
        // A count of a column that is never NULL needs nothing of it.
        if (const auto argument = FirstArgument(call); AdditiveFunction(call) != Additive::COUNT) {
            add_need(KeyOf("argument", {keys.Of(*argument, of_query.columns)}), argument);
        }
    }
}

bool QueryOutline::MayUse(const ViewOutline &view) const {
    const auto is_read = [&](Key input) { return std::ranges::count(of_query.inputs, input) > 0; };
    if ((view.is_grouped && !is_grouped) || !std::ranges::all_of(view.inputs, is_read)) {
        return false;
    }
    const auto is_met = [&](const Need &need) {
        return view.known.contains(need.whole) || std::ranges::all_of(need.columns, [&](const auto &column) {
                   return std::ranges::count(view.inputs, column.first) == 0 || view.known.contains(column.second);
               });
    };
    // In a self join the keys depend on how the tables are paired.
    return has_self_join ||
           (std::ranges::all_of(view.conditions, [&](const Condition &wanted) { return facts.Imply(wanted); }) &&
            std::ranges::all_of(needs, is_met));
}

} // namespace stoker::rewrite
