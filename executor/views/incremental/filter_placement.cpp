#include "executor/views/incremental/filter_placement.hpp"

#include <duckdb/planner/expression/bound_operator_expression.hpp>

namespace stoker::incremental {

namespace {

using duckdb::JoinType;

Relation PushIntoInput(const Relation &relation, size_t place, const Expr &predicate) {
    auto inputs = relation->inputs;
    inputs[place] = PushFilter(inputs[place], predicate);
    return Reapply(relation, std::move(inputs));
}

Relation PushIntoInnerJoin(const Relation &relation, InnerJoin join, const Expr &predicate) {
    const auto used = ColumnsOf(predicate);
    for (size_t i = 0; i < relation->inputs.size(); i++) {
        // A bare domain is easier to remove.
        if (HasAll(relation->inputs[i]->columns, used) && !relation->inputs[i]->As<Domain>()) {
            return PushIntoInput(relation, i, predicate);
        }
    }
    if (ReadsClock(predicate)) {
        return Where(relation, predicate);
    }
    join.predicates.push_back(predicate);
    return Make(std::move(join), relation->inputs);
}

//! Null unless the predicate only tests the mark. NOT IN stays a mark, since one NULL on its right fails every row.
Relation AsSemiJoin(const Relation &relation, Join join, const Expr &predicate) {
    const bool is_negated = predicate->GetExpressionType() == duckdb::ExpressionType::OPERATOR_NOT;
    const auto tested = AsColumn(
        is_negated ? Expr(predicate, predicate->Cast<duckdb::BoundOperatorExpression>().children[0].get()) : predicate);
    if (!join.mark || tested != join.mark ||
        (is_negated && !std::ranges::all_of(join.conditions, &Comparison::MatchesNulls))) {
        return nullptr;
    }
    join.type = is_negated ? JoinType::ANTI : JoinType::SEMI;
    join.mark.reset();
    join.mark_types.clear();
    return With(Make(std::move(join), relation->inputs), {{*tested, Constant(duckdb::Value::BOOLEAN(!is_negated))}});
}

Relation PushConjunct(const Relation &relation, const Expr &predicate) {
    if (const auto *project = relation->As<Project>()) {
        Replacements values;
        for (const auto &output : project->outputs) {
            values[output.column.id] = output.value;
        }
        return PushIntoInput(relation, 0, Substitute(predicate, values));
    }
    if (const auto *join = relation->As<InnerJoin>()) {
        return PushIntoInnerJoin(relation, *join, predicate);
    }
    const auto *join = relation->As<Join>();
    if (auto semi_join = join ? AsSemiJoin(relation, *join, predicate) : nullptr) {
        return semi_join;
    }
    // A filter that reads the clock stays above the others, which then have one result to keep, not two.
    const bool passes = (relation->As<Filter>() && !ReadsClock(predicate)) || relation->As<Unnest>() ||
                        (join && !duckdb::IsRightOuterJoin(join->type));
    if (passes && HasAll(relation->Input()->columns, ColumnsOf(predicate))) {
        return PushIntoInput(relation, 0, predicate);
    }
    return Where(relation, predicate);
}

} // namespace

Relation PushFilter(const Relation &input, const Expr &predicate) {
    auto relation = input;
    for (const auto &conjunct : Conjuncts(predicate)) {
        relation = PushConjunct(relation, conjunct);
    }
    return relation;
}

Relation JoinAll(const Relations &inputs, const Exprs &predicates) {
    InnerJoin join;
    Relations flat;
    for (const auto &input : inputs) {
        if (const auto *inner = input->As<InnerJoin>()) {
            flat.insert(flat.end(), input->inputs.begin(), input->inputs.end());
            join.predicates.insert(join.predicates.end(), inner->predicates.begin(), inner->predicates.end());
        } else {
            flat.push_back(input);
        }
    }
    auto relation = flat.size() == 1 ? flat.front() : Make(std::move(join), std::move(flat));
    for (const auto &predicate : predicates) {
        relation = PushFilter(relation, predicate);
    }
    return relation;
}

} // namespace stoker::incremental
