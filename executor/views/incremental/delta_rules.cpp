#include "executor/views/incremental/delta_rules.hpp"

#include "common/invariant.hpp"
#include "executor/views/incremental/key_lookup.hpp"
#include "executor/views/incremental/signed_rows.hpp"

#include <duckdb/planner/expression/bound_constant_expression.hpp>

#include <set>

namespace stoker::incremental {

namespace {

using duckdb::ExpressionType;

Replacements ClockValues(const std::vector<duckdb::Value> &values) {
    Replacements constants;
    for (const auto &value : values) {
        constants.emplace(ClockColumn(constants.size(), value.type()).id, Constant(value));
    }
    return constants;
}

std::vector<Comparison> Flipped(std::vector<Comparison> conditions) {
    std::ranges::transform(conditions, conditions.begin(), &Comparison::Flipped);
    return conditions;
}

//! A condition that a scan can skip files by, and that holds for each row whose test the clock has changed.
Expr BetweenBounds(const Expr &predicate, const Replacements &before, const Replacements &now) {
    auto comparison = AsComparison(predicate);
    if (comparison && ReadsClock(comparison->left)) {
        comparison = comparison->Flipped();
    }
    if (!comparison || ReadsClock(comparison->left) || !ReadsClock(comparison->right) ||
        comparison->right->GetExpressionClass() != duckdb::ExpressionClass::BOUND_REF) {
        return And({});
    }
    const auto bound = [&](const Replacements &values) -> duckdb::Value {
        return Substitute(comparison->right, values)->Cast<duckdb::BoundConstantExpression>().value;
    };
    const auto first = bound(before);
    const auto second = bound(now);
    if (first.IsNull() || second.IsNull()) {
        return And({});
    }
    return And(
        {Compare({comparison->left, ExpressionType::COMPARE_GREATERTHANOREQUALTO, Constant(std::min(first, second))}),
         Compare({comparison->left, ExpressionType::COMPARE_LESSTHANOREQUALTO, Constant(std::max(first, second))})});
}

//! Splits the places of some inputs into groups that equalities hold together.
std::vector<std::vector<size_t>> LinkedGroups(std::vector<size_t> places, const Relations &inputs,
                                              const Exprs &predicates) {
    std::vector<std::vector<size_t>> groups;
    Columns reached;
    while (!places.empty()) {
        auto next = std::ranges::find_if(places, [&](size_t place) {
            return !EqualitiesBetween(predicates, reached, inputs[place]->columns).empty();
        });
        if (next == places.end()) {
            next = places.begin();
            groups.emplace_back();
            reached.clear();
        }
        groups.back().push_back(*next);
        reached = Merged(std::move(reached), inputs[*next]->columns);
        places.erase(next);
    }
    return groups;
}

} // namespace

Deltas::Deltas(Runner &runner, Events events)
    : runner(runner), events(std::move(events)), clock_before(ClockValues(this->events.clock_before)),
      clock_now(ClockValues(this->events.clock_now)) {}

Relation Deltas::Present(const Relation &relation) {
    if (const auto found = present.find(relation); found != present.end()) {
        return found->second;
    }
    Relation rows;
    if (relation->As<Stored>()) {
        rows = Keep(storage.at(relation)->After(), relation->columns);
    } else if (const auto *scan = relation->As<Scan>()) {
        rows = Make(Scan{scan->table, scan->outputs, events.tables.at(scan->table).row_count});
    } else if (const auto *filter = relation->As<Filter>()) {
        rows = Where(Present(relation->Input()), Substitute(filter->predicate, clock_now));
    } else {
        rows = MapInputs(relation, [&](const Relation &input) { return Present(input); });
    }
    return present[relation] = rows;
}

Relation Deltas::SettledChange(const Relation &relation) {
    if (const auto found = settled.find(relation); found != settled.end()) {
        return found->second;
    }
    return settled[relation] = Settle(runner, Change(relation));
}

Relation Deltas::Change(const Relation &relation) {
    if (const auto found = settled.find(relation); found != settled.end()) {
        return found->second;
    }
    if (const auto *scan = relation->As<Scan>()) {
        return ChangeOfScan(*scan, relation->columns);
    }
    if (relation->inputs.empty()) {
        return NoChange(relation->columns);
    }
    if (const auto *filter = relation->As<Filter>(); filter && ReadsClock(filter->predicate)) {
        return ChangeOfMovingFilter(relation, filter->predicate);
    }
    if (const auto *join = relation->As<InnerJoin>()) {
        return ChangeOfInnerJoin(relation, join->predicates);
    }
    if (const auto *join = relation->As<Join>(); join && !join->is_asof) {
        return ChangeOfJoin(relation, *join);
    }
    if (relation->As<Shared>()) {
        return SettledChange(relation->Input());
    }
    if (relation->As<Sort>()) {
        return Change(relation->Input());
    }
    STOKER_CHECK(relation->As<Filter>() || relation->As<Project>() || relation->As<Unnest>() ||
                 relation->As<Generate>() || relation->As<Union>());
    return MapInputs(relation, [&](const Relation &input) { return Change(input); });
}

Relation Deltas::ChangeOfScan(const Scan &scan, const Columns &columns) {
    const auto &delta = events.tables.at(scan.table);
    if (!delta.change) {
        return NoChange(columns);
    }
    Columns read;
    for (const auto &output : scan.outputs) {
        read.push_back(delta.by_position.at(output.position));
    }
    read.push_back(Weight());
    return Rename(delta.change, read, Merged(columns, {Weight()}));
}

//! The input's change passes the old test, and present rows come or go where the two tests differ.
Relation Deltas::ChangeOfMovingFilter(const Relation &relation, const Expr &predicate) {
    const auto passed = Substitute(predicate, clock_before);
    const auto passes = Substitute(predicate, clock_now);
    auto change = Where(Change(relation->Input()), passed);
    if (passed->Equals(*passes)) {
        return change;
    }
    const auto crossed = Where(Present(relation->Input()),
                               And({BetweenBounds(predicate, clock_before, clock_now),
                                    Compare({IsTrue(passed), ExpressionType::COMPARE_NOTEQUAL, IsTrue(passes)})}));
    return UnionAll({change, With(crossed, {{Weight(), Case(passes, Integer(1), Integer(-1))}})});
}

//! The inputs change one after another: each one's change meets those before it as they are, and those after it as
//! they were. Changed inputs that are linked are joined first, so that the others are read once for all of them.
Relation Deltas::ChangeOfInnerJoin(const Relation &relation, const Exprs &predicates) {
    const auto &inputs = relation->inputs;
    std::vector<size_t> changed;
    for (size_t place = 0; place < inputs.size(); place++) {
        if (!IsEmpty(SettledChange(inputs[place]))) {
            changed.push_back(place);
        }
    }
    std::set<size_t> waiting(changed.begin(), changed.end());
    const auto as_it_stands = [&](size_t place) {
        return JoinInput{Present(inputs[place]), waiting.contains(place) ? SettledChange(inputs[place]) : nullptr};
    };
    Relations terms = {NoChange(relation->columns)};
    for (const auto &group : LinkedGroups(changed, inputs, predicates)) {
        Relations group_terms;
        for (const auto place : group) {
            waiting.erase(place);
            std::vector<JoinInput> partners;
            for (const auto other : group) {
                if (other != place) {
                    partners.push_back(as_it_stands(other));
                }
            }
            group_terms.push_back(JoinOutwards(runner, SettledChange(inputs[place]), std::move(partners), predicates));
        }
        std::vector<JoinInput> others;
        for (size_t place = 0; place < inputs.size(); place++) {
            if (std::ranges::find(group, place) == group.end()) {
                others.push_back(as_it_stands(place));
            }
        }
        const auto joined = group.size() == 1 ? group_terms.front() : Settle(runner, UnionAll(group_terms));
        terms.push_back(JoinOutwards(runner, joined, std::move(others), predicates));
    }
    return UnionAll(std::move(terms));
}

//! Each left row is answered by itself. So the left rows that changed, or whose right rows did, are answered again.
Relation Deltas::ChangeOfJoin(const Relation &relation, const Join &join) {
    const auto left_change = SettledChange(relation->inputs[0]);
    const auto right_change = SettledChange(relation->inputs[1]);
    const auto keys = KeyConditions(join);
    if (IsEmpty(right_change)) {
        return IsEmpty(left_change)
                   ? NoChange(relation->columns)
                   : Reapply(relation,
                             {left_change, Matching(runner, Present(relation->inputs[1]), left_change, keys)});
    }
    const auto left_now =
        runner.Materialize(Signed(Matching(runner, Present(relation->inputs[0]), right_change, Flipped(keys)), 1));
    const auto left_before = Settle(runner, Difference(left_now, left_change));
    const auto asking = UnionAll({left_now, left_before});
    const auto right_now = runner.Materialize(Matching(runner, Present(relation->inputs[1]), asking, keys));
    const auto right_before = Settle(runner, Difference(right_now, Matching(runner, right_change, asking, keys)));
    if (TotalsOf(right_before).removed > 0) {
        throw std::runtime_error("a join's input lacks rows that its change added");
    }
    return Difference(Reapply(relation, {left_now, right_now}),
                      Reapply(relation, {left_before, AddedRows(runner.context, right_before)}));
}

const Accumulators &Deltas::AccumulatorsOf(const Relation &stored) {
    return accumulators.try_emplace(stored, runner.context, *stored->Input()->As<Aggregate>()).first->second;
}

Columns Deltas::StateColumns(const Relation &stored) {
    return IsAccumulated(stored) ? AccumulatorsOf(stored).StateColumns() : stored->columns;
}

Relation Deltas::Rebuild(const Relation &stored) {
    auto state = IsAccumulated(stored) ? AccumulatorsOf(stored).Compute(Present(stored->Input()->Input()))
                                       : Keep(Present(stored->Input()), stored->columns);
    // In the order of its keys, a change to neighbouring keys reads few row groups.
    if (const auto &keys = stored->As<Stored>()->keys; !keys.empty()) {
        state = Make(Sort{{{Ref(keys.front()), duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST}}},
                     {state});
    }
    state = runner.Materialize(state);
    present[stored] = Keep(state, stored->columns);
    return state;
}

void Deltas::Advance(const Relation &stored, StoredRows &rows) {
    storage[stored] = &rows;
    const auto revision = IsAccumulated(stored) ? Accumulate(stored, rows) : Recompute(stored, rows);
    if (!revision) {
        settled[stored] = NoChange(stored->columns);
        return;
    }
    const auto change = Settle(runner, Difference(revision->after, revision->before));
    rows.Change(change, revision->before);
    settled[stored] =
        IsAccumulated(stored) ? Settle(runner, Keep(change, Merged(stored->columns, {Weight()}))) : change;
}

std::optional<Deltas::Revision> Deltas::Accumulate(const Relation &stored, StoredRows &rows) {
    const auto &input = stored->Input()->Input();
    const auto change = SettledChange(input);
    if (IsEmpty(change)) {
        return std::nullopt;
    }
    const auto &sums = AccumulatorsOf(stored);
    const auto &groups = stored->As<Stored>()->keys;
    const auto same_group = SameValues(groups, groups);
    const auto before = runner.Materialize(Matching(runner, rows.Before(), change, same_group));
    const auto [after, lost_groups] = sums.Advance(runner, before, change);
    if (IsEmpty(lost_groups)) {
        return Revision{before, after};
    }
    return Revision{before, UnionAll({after, sums.Compute(Matching(runner, Present(input), lost_groups, same_group))})};
}

Relation Deltas::AffectedRows(const Relation &stored_operator) {
    auto change = SettledChange(stored_operator->Input());
    const auto *join = stored_operator->As<Join>();
    auto right_change = join ? SettledChange(stored_operator->inputs[1]) : nullptr;
    if (!right_change || IsEmpty(right_change)) {
        return change;
    }
    const auto keys = KeysOf(stored_operator);
    if (keys.empty()) {
        return right_change;
    }
    // A right row of an ASOF join can be the nearest only for left rows that meet all the conditions.
    const auto near = Matching(runner, Present(stored_operator->Input()), right_change, Flipped(KeyConditions(*join)));
    const auto reached = Make(Join{duckdb::JoinType::SEMI, join->conditions}, {near, right_change});
    return runner.Materialize(UnionAll({Keep(change, keys), Keep(reached, keys)}));
}

std::optional<Deltas::Revision> Deltas::Recompute(const Relation &stored, StoredRows &rows) {
    const auto op = StoredOperator(stored);
    const auto affected = AffectedRows(op);
    if (IsEmpty(affected)) {
        return std::nullopt;
    }
    const auto same_key = SameValues(KeysOf(op), stored->As<Stored>()->keys);
    const auto before = runner.Materialize(Matching(runner, rows.Before(), affected, same_key));
    // While none of the first rows has gone, only new rows can displace them.
    if (IsTopN(op) && HasAll(op->columns, stored->columns)) {
        const auto &columns = stored->columns;
        if (IsEmpty(runner.Materialize(Matching(runner, before, Removals(affected), SameValues(columns, columns))))) {
            const auto rivals = UnionAll({Keep(before, columns), Keep(AddedRows(runner.context, affected), columns)});
            return Revision{before, Reapply(op, {Reapply(op->Input(), {rivals})})};
        }
    }
    return Revision{before, Matching(runner, Present(stored->Input()), affected, same_key)};
}

} // namespace stoker::incremental
