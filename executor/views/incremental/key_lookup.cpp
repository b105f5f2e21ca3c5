#include "executor/views/incremental/key_lookup.hpp"

#include "executor/views/incremental/key_ranges.hpp"
#include "executor/views/incremental/maintenance_plan.hpp"
#include "executor/views/incremental/signed_rows.hpp"

#include <duckdb/planner/expression/bound_cast_expression.hpp>

namespace stoker::incremental {

namespace {

using duckdb::ExpressionType;

//! Asks for the rows whose columns have the values of some row of `values`. NULL matches NULL.
struct Keys {
    struct Pair {
        Column column;
        //! Of `values`. It may be a wider integer.
        Column value;
    };

    [[nodiscard]] Keys Among(const Columns &columns) const {
        Keys some{values, pairs};
        std::erase_if(some.pairs, [&](const Pair &pair) { return !Has(columns, pair.column); });
        return some;
    }

    Relation values;
    std::vector<Pair> pairs;
};

Relation SemiJoin(const Relation &relation, const Keys &keys) {
    Join join{duckdb::JoinType::SEMI};
    for (const auto &[column, value] : keys.pairs) {
        // Only `=` lets DuckDB filter the scan.
        const auto comparison =
            HasNull(keys.values, value) ? ExpressionType::COMPARE_NOT_DISTINCT_FROM : ExpressionType::COMPARE_EQUAL;
        join.conditions.push_back({Cast(Ref(column), value.type), comparison, Ref(value)});
    }
    return Make(std::move(join), {relation, keys.values});
}

//! The column that the expression passes on, perhaps as a wider integer.
std::optional<Column> SourceColumn(const Expr &value) {
    if (value->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) {
        return AsColumn(value);
    }
    const auto column = AsColumn(Expr(value, value->Cast<duckdb::BoundCastExpression>().child.get()));
    const auto size = [](const duckdb::LogicalType &type) { return duckdb::GetTypeIdSize(type.InternalType()); };
    const auto &wide = value->return_type;
    const bool widens =
        column && column->type.IsIntegral() && wide.IsIntegral() && wide.IsSigned() && size(column->type) < size(wide);
    return widens ? column : std::nullopt;
}

uint64_t EstimateRows(const Relation &relation) {
    uint64_t rows = 0;
    for (const auto &node : BottomUp(relation)) {
        if (const auto *scan = node->As<Scan>()) {
            rows = std::max(rows, scan->estimated_rows);
        } else if (node->As<Buffer>()) {
            rows = std::max<uint64_t>(rows, RowCount(node));
        }
    }
    return rows;
}

class Restricter {
public:
    explicit Restricter(Runner &runner) : runner(runner) {}

    Relation Restrict(const Relation &relation, const Keys &keys) {
        if (keys.pairs.empty() || IsEmpty(relation)) {
            return relation;
        }
        if (const auto *scan = relation->As<Scan>()) {
            return SemiJoin(Pruned(*scan, keys), keys);
        }
        if (relation->As<InnerJoin>()) {
            return RestrictInnerJoin(relation, keys);
        }
        const auto passed = PassedDown(relation, keys);
        if (passed.pairs.empty()) {
            return SemiJoin(relation, keys);
        }
        const auto *join = relation->As<Join>();
        const auto narrowed = join
                                  ? RestrictJoin(relation, *join, passed)
                                  : MapInputs(relation, [&](const Relation &input) { return Restrict(input, passed); });
        return passed.pairs.size() == keys.pairs.size() ? narrowed : SemiJoin(narrowed, keys);
    }

private:
    static Relation Pruned(Scan scan, const Keys &keys) {
        for (const auto &[column, value] : keys.pairs) {
            auto &output = *std::ranges::find(scan.outputs, column, &Scan::Output::column);
            if (!duckdb::IsVirtualColumn(output.position)) {
                output.wanted = RangesOf(keys.values, value, column.type);
            }
        }
        return Make(std::move(scan));
    }

    //! The keys to which the first input can be restricted without changing the rows that are asked for.
    static Keys PassedDown(const Relation &relation, const Keys &keys) {
        if (const auto *project = relation->As<Project>()) {
            Keys passed{keys.values};
            for (const auto &[column, value] : keys.pairs) {
                const auto &output = *std::ranges::find(project->outputs, column, &Computed::column);
                if (const auto source = SourceColumn(output.value)) {
                    passed.pairs.push_back({*source, value});
                }
            }
            return passed;
        }
        if (relation->As<Aggregate>() || relation->As<Window>() || relation->As<DistinctOn>()) {
            return keys.Among(KeysOf(relation));
        }
        const auto *join = relation->As<Join>();
        if (relation->inputs.empty() || relation->As<Limit>() || (join && duckdb::IsRightOuterJoin(join->type))) {
            return {};
        }
        return keys.Among(relation->Input()->columns);
    }

    Relation RestrictJoin(const Relation &relation, const Join &join, const Keys &keys) {
        const auto left = Restrict(relation->inputs[0], keys);
        if (relation->inputs[1]->As<Buffer>()) {
            return Reapply(relation, {left, relation->inputs[1]});
        }
        const auto rows = runner.Materialize(left);
        return Reapply(relation, {rows, Matching(runner, relation->inputs[1], rows, KeyConditions(join))});
    }

    Relation RestrictInnerJoin(const Relation &relation, const Keys &keys) {
        const auto &first = *std::ranges::max_element(relation->inputs, {}, [&](const Relation &input) {
            return std::pair(keys.Among(input->columns).pairs.size(), EstimateRows(input));
        });
        std::vector<JoinInput> others;
        for (const auto &input : relation->inputs) {
            if (&input != &first) {
                others.push_back({input});
            }
        }
        const auto own_keys = keys.Among(first->columns);
        const auto &predicates = relation->As<InnerJoin>()->predicates;
        const auto joined = JoinOutwards(runner, Restrict(first, own_keys), std::move(others), predicates);
        return own_keys.pairs.size() == keys.pairs.size() ? joined : SemiJoin(joined, keys);
    }

    Runner &runner;
};

//! Its rows before the change are those after it, less the change. They need not be settled, since a join is linear.
Relation JoinUndone(Runner &runner, const Relation &rows, const Relation &before, const Exprs &predicates) {
    const auto other_weight = NewColumn(Weight().type);
    const auto columns = Without(before->columns, Weight());
    const auto other = Rename(before, Merged(columns, {Weight()}), Merged(columns, {other_weight}));
    const auto joined = With(Make(InnerJoin{predicates}, {rows, other}),
                             {{Weight(), Call(runner.context, "*", {Ref(Weight()), Ref(other_weight)})}});
    return Keep(joined, Without(joined->columns, other_weight));
}

} // namespace

Relation Matching(Runner &runner, const Relation &relation, const Relation &rows,
                  const std::vector<Comparison> &equalities) {
    if (equalities.empty() || IsEmpty(relation)) {
        return IsEmpty(rows) ? Empty(relation->columns) : relation;
    }
    auto keyed = relation;
    Keys keys;
    Project values;
    Exprs present;
    for (const auto &equality : equalities) {
        values.outputs.push_back({NewColumn(equality.left->return_type), equality.left});
        keys.pairs.push_back({NameValue(keyed, equality.right), values.outputs.back().column});
        if (!equality.MatchesNulls()) {
            present.push_back(IsNotNull(Ref(values.outputs.back().column)));
        }
    }
    const auto all = Where(Make(std::move(values), {rows}), And(present));
    keys.values = runner.Materialize(Make(Aggregate{all->columns}, {all}));
    return IsEmpty(keys.values) ? Empty(relation->columns)
                                : Keep(Restricter(runner).Restrict(keyed, keys), relation->columns);
}

std::vector<Comparison> SameValues(const Columns &left, const Columns &right) {
    std::vector<Comparison> equalities;
    equalities.reserve(left.size());
    for (size_t i = 0; i < left.size(); i++) {
        equalities.push_back({Ref(left[i]), ExpressionType::COMPARE_NOT_DISTINCT_FROM, Ref(right.at(i))});
    }
    return equalities;
}

std::vector<Comparison> EqualitiesBetween(const Exprs &predicates, const Columns &left, const Columns &right) {
    std::vector<Comparison> equalities;
    for (const auto &predicate : predicates) {
        if (const auto comparison = AsComparisonOf(predicate, left, right); comparison && comparison->IsEquality()) {
            equalities.push_back(*comparison);
        }
    }
    return equalities;
}

std::vector<Comparison> KeyConditions(const Join &join) {
    auto conditions = join.conditions;
    // For IN, a NULL on the right matters to every left row, or to all that share a correlated subquery's values.
    if (join.mark && !std::ranges::all_of(conditions, &Comparison::MatchesNulls)) {
        conditions.resize(join.mark_types.size() + 1 == conditions.size() ? join.mark_types.size() : 0);
    }
    std::erase_if(conditions, [](const Comparison &condition) { return !condition.IsEquality(); });
    return conditions;
}

Relation JoinOutwards(Runner &runner, Relation rows, std::vector<JoinInput> inputs, const Exprs &predicates) {
    while (!inputs.empty()) {
        rows = runner.Materialize(rows);
        // A small table first would often pair rows that only a large one links, as a nation does customers and
        // suppliers.
        const auto next = std::ranges::max_element(inputs, {}, [&](const JoinInput &input) {
            return std::pair(!EqualitiesBetween(predicates, rows->columns, input.rows->columns).empty(),
                             EstimateRows(input.rows));
        });
        const auto input = std::move(*next);
        inputs.erase(next);

        const auto both = Merged(rows->columns, input.rows->columns);
        Exprs ready;
        std::ranges::copy_if(predicates, std::back_inserter(ready), [&](const Expr &predicate) {
            const auto used = ColumnsOf(predicate);
            return HasAll(both, used) && (inputs.empty() || !HasAll(rows->columns, used));
        });
        const auto matching =
            Matching(runner, input.rows, rows, EqualitiesBetween(ready, rows->columns, input.rows->columns));
        rows = input.undone_change ? JoinUndone(runner, rows, Difference(matching, input.undone_change), ready)
                                   : Make(InnerJoin{ready}, {rows, matching});
    }
    return rows;
}

} // namespace stoker::incremental
