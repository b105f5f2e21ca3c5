#include "executor/views/rewrite/catching_up.hpp"

#include "executor/views/rewrite/roll_up.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>

namespace stoker::rewrite {
namespace {

constexpr size_t MAX_CHANGED_INPUTS = 3;
//! A join with a few rows skips the row groups that lack their keys, and builds no table of the rest.
constexpr int64_t PROBES_FOR_ONE_ROW = 4;

bool Includes(unsigned subset, size_t member) {
    return (subset >> member) % 2 == 1;
}

//! What has come to the view's join and gone from it. Only the tables' present rows can be read, so by inclusion and
//! exclusion: the joins with one input's change, less those with two inputs' changes, and so on.
Relation ChangeOfJoin(duckdb::ClientContext &context, const Block &view, const std::vector<InputChange> &changes) {
    Relations terms;
    Columns used;
    for (const auto &output : view.outputs) {
        used = Merged(used, ColumnsOf(output));
    }
    for (unsigned subset = 1; subset < 1U << changes.size(); subset++) {
        auto inputs = view.inputs;
        auto weight = Integer(std::popcount(subset) % 2 == 1 ? 1 : -1);
        for (size_t i = 0; i < changes.size(); i++) {
            if (Includes(subset, i)) {
                inputs[changes[i].place] = changes[i].rows;
                weight = Call(context, "*", {weight, Ref(changes[i].weight)});
            }
        }
        const auto joined = Make(InnerJoin{view.predicates}, std::move(inputs));
        terms.push_back(Keep(With(joined, {{Weight(), weight}}), Merged(used, {Weight()})));
    }
    return Make(Union{}, std::move(terms));
}

class Regrouper {
public:
    Regrouper(PlanKeys &keys, const BoundView &view, const std::vector<InputChange> &changes)
        : keys(keys), context(keys.context), view(view), of_view(keys, view.block),
          facts(ConditionsOf(keys, Known(view.block), of_view.columns)),
          measures(keys, view.stored.held, of_view.columns, facts),
          has_removals(std::ranges::any_of(changes, &InputChange::has_removals)),
          subtracts(has_removals || changes.size() > 1) {}

    ViewRows Run(const Relation &change) {
        std::ranges::for_each(view.block.groups, [&](const Expr &group) { AddGroup(group); });
        // The counts come first, since a sum is NULL where its count is 0.
        for (const bool wants_count : {true, false}) {
            for (const auto &held : view.stored.held) {
                const bool is_call = held.value->GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE;
                const auto function = is_call ? AdditiveFunction(held.value) : std::nullopt;
                if (function && (function == Additive::COUNT) == wants_count) {
                    AddMeasure(*function, held);
                }
            }
        }
        auto rows = Make(fold, {Make(Union{}, {Make(of_stored, {view.stored.rows}), Make(of_change, {change})})});
        if (has_removals && !fold.groups.empty()) {
            const auto count = measures.RowCount();
            if (!count) {
                throw Unusable("rows have gone, and it has no count(*) to show which groups are left");
            }
            rows = Where(rows, HasRows(*count));
        }
        caught_up.rows = Make(results, {rows});
        return caught_up;
    }

private:
    static Exprs Known(const Block &block) {
        auto known = block.predicates;
        known.insert(known.end(), block.constraints.begin(), block.constraints.end());
        return known;
    }

    [[nodiscard]] Expr HasRows(const Column &count) const { return IsPositive(counts.at(count.id)); }

    Column AddPart(const Column &stored, const Expr &from_change) {
        auto part = NewColumn(stored.type);
        of_stored.outputs.push_back({part, Ref(stored)});
        of_change.outputs.push_back({part, Cast(from_change, stored.type)});
        return part;
    }

    Expr Fold(const std::string &function, const Column &stored, const Expr &from_change) {
        const auto call = CallAggregate(context, function, {Ref(AddPart(stored, from_change))});
        return Ref(fold.outputs.emplace_back(NewColumn(call->return_type), call).column);
    }

    void AddResult(const Computed &held, const Expr &value) {
        const auto column = NewColumn(held.column.type);
        results.outputs.push_back({column, Cast(value, column.type)});
        caught_up.held.push_back({column, held.value});
    }

    void AddGroup(const Expr &group) {
        const auto key_of = [&](const Expr &value) { return keys.Of(*value, of_view.columns); };
        const auto held =
            std::ranges::find(view.stored.held, key_of(group), [&](auto &own) { return key_of(own.value); });
        if (held == view.stored.held.end() || (has_removals && HasLooseEquality(group->return_type))) {
            throw Unusable("its groups cannot be told from its columns");
        }
        fold.groups.push_back(AddPart(held->column, group));
        AddResult(*held, Ref(fold.groups.back()));
    }

    //! Without removals, each row that is subtracted is one that the tables have and that is added twice.
    void AddMeasure(Additive function, const Computed &held) {
        const auto &[column, call] = held;
        const auto argument = ArgumentOf(call);
        if (function == Additive::COUNT) {
            counts[column.id] = CountFromSum(Fold("sum", column, Case(IsNotNull(argument), Ref(Weight()), Integer(0))));
            AddResult(held, counts[column.id]);
        } else if (function == Additive::SUM && !(subtracts && column.type.IsFloating())) {
            const auto count = measures.Find(Additive::COUNT, argument, of_view.columns);
            if (count || !has_removals) {
                const auto sum =
                    Fold("sum", column, Call(context, "*", {Cast(argument, call->return_type), Ref(Weight())}));
                AddResult(held, has_removals ? Case(HasRows(*count), sum, Null(sum->return_type)) : sum);
            }
        } else if ((function == Additive::MIN || function == Additive::MAX) && !has_removals) {
            AddResult(held, Fold(function == Additive::MIN ? "min" : "max", column, argument));
        }
    }

    PlanKeys &keys;
    duckdb::ClientContext &context;
    const BoundView &view;
    const BlockKeys of_view;
    const Facts facts;
    const Measures measures;
    const bool has_removals;
    const bool subtracts;

    Project of_stored;
    Project of_change;
    Aggregate fold;
    Project results;
    //! By the stored column.
    std::map<uint64_t, Expr> counts;
    ViewRows caught_up;
};

} // namespace

ViewRows CatchUp(PlanKeys &keys, const BoundView &view, const std::vector<InputChange> &changes) {
    if (changes.size() > MAX_CHANGED_INPUTS) {
        throw Unusable(fmt::format("more than {} of its tables have changed", MAX_CHANGED_INPUTS));
    }
    if (!std::ranges::all_of(view.block.inputs, StandsAlone)) {
        throw Unusable("it has a correlated subquery");
    }
    const auto change = ChangeOfJoin(keys.context, view.block, changes);
    if (view.block.is_grouped) {
        return Regrouper(keys, view, changes).Run(change);
    }
    if (changes.size() > 1 || changes.front().has_removals) {
        throw Unusable("rows would have to be taken out of it");
    }
    Project added;
    for (const auto &[column, value] : view.stored.held) {
        added.outputs.push_back({column, Cast(value, column.type)});
    }
    return {Make(Union{}, {view.stored.rows, Make(std::move(added), {change})}), view.stored.held};
}

int64_t CostOfCatchingUp(const std::vector<int64_t> &input_rows, const std::vector<InputChange> &changes) {
    int64_t cost = 0;
    for (unsigned subset = 1; subset < 1U << std::min(changes.size(), MAX_CHANGED_INPUTS); subset++) {
        auto rows = input_rows;
        for (size_t i = 0; i < changes.size(); i++) {
            if (Includes(subset, i)) {
                rows[changes[i].place] = changes[i].row_count * PROBES_FOR_ONE_ROW;
            }
        }
        cost += std::accumulate(rows.begin(), rows.end(), int64_t{0}) / PROBES_FOR_ONE_ROW;
    }
    return cost;
}

} // namespace stoker::rewrite
