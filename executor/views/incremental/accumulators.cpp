#include "executor/views/incremental/accumulators.hpp"

#include "executor/views/incremental/additive.hpp"
#include "executor/views/incremental/signed_rows.hpp"

#include <duckdb/common/type_visitor.hpp>

namespace stoker::incremental {

namespace {

using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

} // namespace

bool IsAdditive(const Aggregate &aggregate) {
    // A group of intervals is shown as one of its values, which may be the one that goes.
    const auto has_interval = [](const Column &group) {
        return duckdb::TypeVisitor::Contains(group.type, LogicalTypeId::INTERVAL);
    };
    return std::ranges::none_of(aggregate.groups, has_interval) &&
           std::ranges::all_of(aggregate.outputs,
                               [](auto &output) { return AdditiveFunction(output.value).has_value(); });
}

Accumulators::Accumulators(duckdb::ClientContext &context, const Aggregate &aggregate)
    : context(context), groups(aggregate.groups) {
    Need(Kind::COUNT, Integer(1));
    for (const auto &[column, call] : aggregate.outputs) {
        const auto argument = ArgumentOf(call);
        const auto function = *AdditiveFunction(call);
        Expr value;
        if (function == Additive::MIN || function == Additive::MAX) {
            value = Ref(Need(function == Additive::MIN ? Kind::MIN : Kind::MAX, argument));
        } else if (const auto count = Need(Kind::COUNT, argument); function == Additive::COUNT) {
            value = Ref(count);
        } else if (const auto sum = Need(Kind::SUM, argument); function == Additive::SUM) {
            value = Ref(sum);
        } else {
            value = Average(context, Ref(sum), Ref(count), argument->return_type);
        }
        results.push_back({column, Cast(value, column.type)});
    }
    state_columns = groups;
    for (const auto &accumulator : accumulators) {
        state_columns.push_back(accumulator.column);
    }
    std::ranges::transform(results, std::back_inserter(state_columns), &Computed::column);
}

Column Accumulators::Need(Kind kind, const Expr &argument) {
    for (const auto &accumulator : accumulators) {
        if (accumulator.kind == kind && accumulator.argument->Equals(*argument)) {
            return accumulator.column;
        }
    }
    accumulators.push_back({kind, argument, NewColumn(Fold(kind, argument)->return_type)});
    return accumulators.back().column;
}

Expr Accumulators::Fold(Kind kind, const Expr &argument) const {
    static const std::map<Kind, std::string> NAMES = {
        {Kind::COUNT, "count"}, {Kind::SUM, "sum"}, {Kind::MIN, "min"}, {Kind::MAX, "max"}};
    return CallAggregate(context, NAMES.at(kind), {argument});
}

Column Accumulators::CountOf(const Accumulator &sum) const {
    return std::ranges::find_if(accumulators,
                                [&](const Accumulator &other) {
                                    return other.kind == Kind::COUNT && other.argument->Equals(*sum.argument);
                                })
        ->column;
}

Relation Accumulators::Finish(const Relation &accumulated) const {
    return Keep(With(accumulated, results), state_columns);
}

Relation Accumulators::Compute(const Relation &input) const {
    Aggregate aggregate{groups};
    for (const auto &[kind, argument, column] : accumulators) {
        aggregate.outputs.push_back({column, Fold(kind, argument)});
    }
    return Finish(Make(std::move(aggregate), {input}));
}

Accumulators::Advanced Accumulators::Advance(Runner &runner, const Relation &state, const Relation &change) const {
    // The change's rows become partial states, which are folded with the stored ones.
    std::vector<Computed> of_change;
    std::vector<Computed> of_state;
    Aggregate fold{groups};
    std::vector<Computed> folded;
    Exprs losses;
    const auto add_part = [&](Kind kind, const Expr &from_change, const Expr &from_state) {
        const auto part = NewColumn(from_state->return_type);
        of_change.push_back({part, Cast(from_change, part.type)});
        of_state.push_back({part, from_state});
        const auto value = Fold(kind, Ref(part));
        fold.outputs.push_back({NewColumn(value->return_type), value});
        return Cast(Ref(fold.outputs.back().column), part.type);
    };
    const auto came = IsPositive(Ref(Weight()));
    std::map<uint64_t, Expr> counts;
    for (const auto &accumulator : accumulators) {
        const auto &[kind, argument, column] = accumulator;
        const auto null = Null(argument->return_type);
        if (kind == Kind::COUNT) {
            counts[column.id] = add_part(Kind::SUM, Case(IsNotNull(argument), Ref(Weight()), Integer(0)), Ref(column));
            folded.push_back({column, counts[column.id]});
        } else if (kind == Kind::SUM) {
            const auto sum =
                add_part(kind, Call(context, "*", {Cast(argument, column.type), Ref(Weight())}), Ref(column));
            const auto has_values =
                Compare({counts.at(CountOf(accumulator).id), ExpressionType::COMPARE_GREATERTHAN, Integer(0)});
            folded.push_back({column, Case(has_values, sum, Null(column.type))});
            if (column.type.IsFloating()) {
                losses.push_back(IsNotNull(add_part(Kind::MIN, Case(came, null, argument), null)));
            }
        } else {
            const auto extreme = add_part(kind, Case(came, argument, null), Ref(column));
            const auto gone = add_part(kind, Case(came, null, argument), null);
            folded.push_back({column, extreme});
            losses.push_back(Compare({gone, ExpressionType::COMPARE_EQUAL, extreme}));
        }
    }
    auto part_columns = groups;
    std::ranges::transform(of_change, std::back_inserter(part_columns), &Computed::column);
    const auto parts =
        UnionAll({Keep(With(change, of_change), part_columns), Keep(With(state, of_state), part_columns)});
    const auto is_lost = NewColumn(LogicalType::BOOLEAN);
    folded.push_back({is_lost, IsTrue(Or(losses))});
    for (const auto &group : groups) {
        folded.push_back({group, Ref(group)});
    }
    const auto merged = runner.Materialize(Make(Project{folded}, {Make(std::move(fold), {parts})}));

    const auto &row_count = accumulators.front().column;
    if (TotalsOf(merged, row_count).removed > 0) {
        throw std::runtime_error("a group lost more rows than it had");
    }
    const auto alive = groups.empty() ? merged : Where(merged, IsPositive(Ref(row_count)));
    return {Finish(Where(alive, Not(Ref(is_lost)))),
            losses.empty() ? Empty(groups) : runner.Materialize(Keep(Where(alive, Ref(is_lost)), groups))};
}

} // namespace stoker::incremental
