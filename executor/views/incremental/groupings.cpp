#include "executor/views/incremental/groupings.hpp"

#include "executor/views/incremental/accumulators.hpp"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_unnest_expression.hpp>

namespace stoker::incremental {

namespace {

using duckdb::BoundAggregateExpression;
using duckdb::ExpressionType;
using duckdb::LogicalType;

bool HasOneRow(const Relation &relation) {
    const auto *aggregate = relation->As<Aggregate>();
    return aggregate ? aggregate->groups.empty() : relation->As<Project>() && HasOneRow(relation->Input());
}

//! DuckDB takes a scalar subquery's first row and counts its rows. Over one row that needs no state. Else null.
Relation OverOneRow(const Relation &input, const Aggregate &aggregate) {
    if (!aggregate.groups.empty() || !HasOneRow(input)) {
        return nullptr;
    }
    Project project;
    for (const auto &[column, value] : aggregate.outputs) {
        const auto &call = value->Cast<BoundAggregateExpression>();
        if (call.filter || (call.function.name != "first" && call.function.name != "count_star")) {
            return nullptr;
        }
        project.outputs.push_back({column, call.children.empty() ? Integer(1) : Share(call.children[0]->Copy())});
    }
    return Make(std::move(project), {input});
}

//! Aggregates that all take the distinct values of one argument are additive over those values. Else null.
Relation OverDistinctValues(Relation input, Aggregate aggregate) {
    Expr argument;
    Column distinct;
    for (auto &output : aggregate.outputs) {
        auto copy = output.value->Copy();
        auto &call = copy->Cast<BoundAggregateExpression>();
        if (!call.IsDistinct() || call.filter || call.children.size() != 1 ||
            (argument && !argument->Equals(*call.children[0]))) {
            return nullptr;
        }
        if (!argument) {
            argument = Share(call.children[0]->Copy());
            distinct = NewColumn(argument->return_type);
        }
        call.children[0] = Ref(distinct)->Copy();
        call.aggr_type = duckdb::AggregateType::NON_DISTINCT;
        output.value = Share(std::move(copy));
    }
    if (!argument || HasCollation(distinct.type) || !IsAdditive(aggregate)) {
        return nullptr;
    }
    auto values =
        Make(Aggregate{Merged(aggregate.groups, {distinct})}, {With(std::move(input), {{distinct, argument}})});
    return Make(std::move(aggregate), {std::move(values)});
}

Expr GroupingValue(const std::set<duckdb::idx_t> &set, const std::vector<duckdb::idx_t> &arguments) {
    int64_t bits = 0;
    for (const auto argument : arguments) {
        bits = 2 * bits + (set.contains(argument) ? 0 : 1);
    }
    return Integer(bits);
}

//! Gives each row once for each set, with NULL in the groups that the set lacks, and groups all that at once.
Relation GroupByFilledSets(duckdb::ClientContext &context, const Relation &input, Aggregate aggregate,
                           const GroupingSets &grouping) {
    const auto number = NewColumn(LogicalType::BIGINT);
    auto numbers = duckdb::make_uniq<duckdb::BoundUnnestExpression>(number.type);
    numbers->child = Call(context, "range", {Integer(std::ssize(grouping.sets))})->Copy();
    const auto is_set = [&](size_t i) {
        return Compare({Ref(number), ExpressionType::COMPARE_EQUAL, Integer(static_cast<int64_t>(i))});
    };
    std::vector<Computed> blanked;
    for (size_t group = 0; group < aggregate.groups.size(); group++) {
        Exprs lacking;
        for (size_t i = 0; i < grouping.sets.size(); i++) {
            if (!grouping.sets[i].contains(group)) {
                lacking.push_back(is_set(i));
            }
        }
        if (const auto &column = aggregate.groups[group]; !lacking.empty()) {
            blanked.push_back({column, Case(Or(lacking), Null(column.type), Ref(column))});
        }
    }
    std::vector<Computed> functions;
    for (const auto &[column, arguments] : grouping.functions) {
        auto value = Integer(0);
        for (size_t i = 0; i < grouping.sets.size(); i++) {
            value = Case(is_set(i), GroupingValue(grouping.sets[i], arguments), value);
        }
        functions.push_back({column, value});
    }
    aggregate.groups.push_back(number);
    const auto copies = With(Make(Unnest{{{number, Share(std::move(numbers))}}}, {input}), blanked);
    const auto grouped = With(GroupBy(copies, aggregate), functions);
    return Keep(grouped, Without(grouped->columns, number));
}

} // namespace

Relation GroupBy(const Relation &input, const Aggregate &aggregate) {
    if (auto projected = OverOneRow(input, aggregate)) {
        return projected;
    }
    auto stacked = OverDistinctValues(input, aggregate);
    return stacked ? stacked : Make(aggregate, {input});
}

Relation GroupBySets(duckdb::ClientContext &context, const Relation &input, const Aggregate &aggregate,
                     const GroupingSets &grouping) {
    const auto shared = Make(Shared{}, {input});
    auto filled = grouping;
    const auto empty_sets = std::erase_if(filled.sets, [](const auto &set) { return set.empty(); });
    Relations parts;
    if (!filled.sets.empty()) {
        parts.push_back(GroupByFilledSets(context, shared, aggregate, filled));
    }
    // The empty set has its row even when the input has none.
    std::vector<Computed> constants;
    for (const auto &group : aggregate.groups) {
        constants.push_back({group, Null(group.type)});
    }
    for (const auto &[column, arguments] : grouping.functions) {
        constants.push_back({column, GroupingValue({}, arguments)});
    }
    parts.insert(parts.end(), empty_sets, Make(Shared{}, {With(GroupBy(shared, {{}, aggregate.outputs}), constants)}));
    return UnionAll(std::move(parts));
}

Relation CompareCounts(duckdb::ClientContext &context, const Relation &left, const Relation &right, SetOperation how) {
    const auto in_left = NewColumn(LogicalType::BIGINT);
    const auto in_right = NewColumn(LogicalType::BIGINT);
    const auto both = Make(Union{}, {With(left, {{in_left, Integer(1)}, {in_right, Null(in_right.type)}}),
                                     With(right, {{in_left, Null(in_left.type)}, {in_right, Integer(1)}})});
    const auto lefts = NewColumn(LogicalType::BIGINT);
    const auto rights = NewColumn(LogicalType::BIGINT);
    const auto counts = Make(Aggregate{left->columns,
                                       {{lefts, CallAggregate(context, "count", {Ref(in_left)})},
                                        {rights, CallAggregate(context, "count", {Ref(in_right)})}}},
                             {both});
    const auto copies = Call(context, how.is_except ? "-" : "least", {Ref(lefts), Ref(rights)});
    if (how.keeps_duplicates) {
        return Keep(Repeat(context, counts, copies), left->columns);
    }
    return Keep(Where(counts, how.is_except ? Compare({Ref(rights), ExpressionType::COMPARE_EQUAL, Integer(0)})
                                            : Compare({copies, ExpressionType::COMPARE_GREATERTHAN, Integer(0)})),
                left->columns);
}

} // namespace stoker::incremental
