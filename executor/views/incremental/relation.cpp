#include "executor/views/incremental/relation.hpp"

#include "common/overloaded.hpp"

#include <duckdb/planner/expression/bound_unnest_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>

#include <set>

namespace stoker::incremental {

namespace {

using duckdb::JoinType;

template <class Outputs>
Columns Followed(Columns columns, const Outputs &outputs) {
    for (const auto &output : outputs) {
        columns.push_back(output.column);
    }
    return columns;
}

Columns OutputOf(const Operator &op, const Relations &inputs) {
    auto first = inputs.empty() ? Columns() : inputs.front()->columns;
    Columns all;
    for (const auto &input : inputs) {
        all = all.empty() ? Columns(input->columns) : Merged(std::move(all), input->columns);
    }
    return std::visit(Overloaded{
                          [&](const Scan &scan) { return Followed({}, scan.outputs); },
                          [&](const Buffer &buffer) { return buffer.columns; },
                          [&](const Values &values) { return values.columns; },
                          [&](const Domain &domain) { return domain.columns; },
                          [&](const Generate &generate) { return Merged(generate.outputs, first); },
                          [&](const Project &project) { return Followed({}, project.outputs); },
                          [&](const Unnest &unnest) { return Followed(first, unnest.outputs); },
                          [&](const Window &window) { return Followed(first, window.outputs); },
                          [&](const Aggregate &aggregate) { return Followed(aggregate.groups, aggregate.outputs); },
                          [&](const InnerJoin &) { return all; },
                          [&](const Join &join) {
                              if (join.mark) {
                                  return Merged(first, {*join.mark});
                              }
                              return join.type == JoinType::SEMI || join.type == JoinType::ANTI ? first : all;
                          },
                          [&](const auto &) -> Columns { return first; },
                      },
                      op);
}

void Collect(const Relation &relation, std::set<const Node *> &seen, Relations &found) {
    if (seen.insert(relation.get()).second) {
        for (const auto &input : relation->inputs) {
            Collect(input, seen, found);
        }
        found.push_back(relation);
    }
}

template <class Items>
Exprs WithValues(Exprs expressions, const Items &items) {
    for (const auto &item : items) {
        expressions.push_back(item.value);
    }
    return expressions;
}

bool KeepsOrder(const Window &window) {
    return std::ranges::all_of(window.outputs, [](const Computed &output) {
        const auto &function = output.value->Cast<duckdb::BoundWindowExpression>();
        return function.partitions.empty() && function.orders.empty();
    });
}

Relation UnnestRange(duckdb::ClientContext &context, Relation input, const Column &output, const Exprs &arguments) {
    auto unnest = duckdb::make_uniq<duckdb::BoundUnnestExpression>(output.type);
    unnest->child = Call(context, "range", arguments)->Copy();
    return Make(Unnest{{{output, Share(std::move(unnest))}}}, {std::move(input)});
}

} // namespace

Relation Make(Operator op, Relations inputs) {
    auto columns = OutputOf(op, inputs);
    return std::make_shared<Node>(Node{std::move(op), std::move(inputs), std::move(columns)});
}

Relation Reapply(const Relation &relation, Relations inputs) {
    if (inputs == relation->inputs) {
        return relation;
    }
    auto op = relation->op;
    if (auto *project = std::get_if<Project>(&op);
        project && Has(inputs.front()->columns, Weight()) && !Has(relation->Input()->columns, Weight())) {
        project->outputs.push_back({Weight(), Ref(Weight())});
    }
    return Make(std::move(op), std::move(inputs));
}

Relation MapInputs(const Relation &relation, const std::function<Relation(const Relation &)> &map) {
    Relations inputs;
    std::ranges::transform(relation->inputs, std::back_inserter(inputs), map);
    return Reapply(relation, std::move(inputs));
}

Relations BottomUp(const Relation &root) {
    std::set<const Node *> seen;
    Relations found;
    Collect(root, seen, found);
    return found;
}

Exprs ExpressionsOf(const Operator &op) {
    return std::visit(
        Overloaded{
            [](const Values &values) {
                Exprs all;
                for (const auto &row : values.rows) {
                    all.insert(all.end(), row.begin(), row.end());
                }
                return all;
            },
            [](const Generate &generate) { return Refs(generate.arguments); },
            [](const Filter &filter) { return Exprs{filter.predicate}; },
            [](const Project &project) { return WithValues({}, project.outputs); },
            [](const Unnest &unnest) { return WithValues({}, unnest.outputs); },
            [](const InnerJoin &join) { return join.predicates; },
            [](const Join &join) {
                auto all = join.predicates;
                std::ranges::transform(join.conditions, std::back_inserter(all), Compare);
                return all;
            },
            [](const Aggregate &aggregate) { return WithValues(Refs(aggregate.groups), aggregate.outputs); },
            [](const Window &window) { return WithValues({}, window.outputs); },
            [](const DistinctOn &distinct) { return WithValues(Refs(distinct.targets), distinct.order); },
            [](const Sort &sort) { return WithValues({}, sort.keys); },
            [](const Stored &stored) { return Refs(stored.keys); },
            [](const auto &) { return Exprs(); },
        },
        op);
}

Relation Empty(Columns columns) {
    return Make(Values{std::move(columns)});
}

bool IsEmpty(const Relation &relation) {
    if (const auto *values = relation->As<Values>()) {
        return values->rows.empty();
    }
    if (relation->As<Union>()) {
        return std::ranges::all_of(relation->inputs, IsEmpty);
    }
    if (relation->As<InnerJoin>()) {
        return std::ranges::any_of(relation->inputs, IsEmpty);
    }
    const auto *aggregate = relation->As<Aggregate>();
    const auto *join = relation->As<Join>();
    if (relation->inputs.empty() || (aggregate && aggregate->groups.empty()) ||
        (join && duckdb::IsRightOuterJoin(join->type))) {
        return false;
    }
    return IsEmpty(relation->Input());
}

bool IsSorted(const Relation &relation) {
    const auto *window = relation->As<Window>();
    const bool keeps_order = relation->As<Project>() || relation->As<Filter>() || relation->As<Unnest>() ||
                             relation->As<Limit>() || relation->As<Shared>() || (window && KeepsOrder(*window));
    return relation->As<Sort>() || (keeps_order && IsSorted(relation->Input()));
}

Relation Where(Relation input, Expr predicate) {
    return Make(Filter{std::move(predicate)}, {std::move(input)});
}

Relation Keep(Relation input, const Columns &columns) {
    return input->columns == columns ? input : Rename(std::move(input), columns, columns);
}

Relation With(Relation input, const std::vector<Computed> &added) {
    Project project;
    for (const auto &column : input->columns) {
        if (std::ranges::find(added, column, &Computed::column) == added.end()) {
            project.outputs.push_back({column, Ref(column)});
        }
    }
    project.outputs.insert(project.outputs.end(), added.begin(), added.end());
    return Make(std::move(project), {std::move(input)});
}

Relation Rename(Relation input, const Columns &from, const Columns &to) {
    Project project;
    for (size_t i = 0; i < to.size(); i++) {
        project.outputs.push_back({to[i], Cast(Ref(from.at(i)), to[i].type)});
    }
    return Make(std::move(project), {std::move(input)});
}

Columns NewColumnsLike(const Columns &columns) {
    Columns copies;
    for (const auto &column : columns) {
        copies.push_back(NewColumn(column.type));
    }
    return copies;
}

Column NameValue(Relation &relation, const Expr &value) {
    if (const auto column = AsColumn(value)) {
        return *column;
    }
    auto column = NewColumn(value->return_type);
    relation = With(relation, {{column, value}});
    return column;
}

Relation UnionAll(Relations inputs) {
    auto columns = inputs.front()->columns;
    std::erase_if(inputs, IsEmpty);
    if (inputs.size() <= 1) {
        return inputs.empty() ? Empty(std::move(columns)) : inputs.front();
    }
    return Make(Union{}, std::move(inputs));
}

Relation Repeat(duckdb::ClientContext &context, const Relation &input, const Expr &count) {
    // In two steps, since each list is held in memory whole.
    constexpr int64_t STEP = 1024;
    const auto start = NewColumn(duckdb::LogicalType::BIGINT);
    const auto batches = UnnestRange(context, input, start, {Integer(0), count, Integer(STEP)});
    const auto end = Call(context, "least", {count, Call(context, "+", {Ref(start), Integer(STEP)})});
    return Keep(UnnestRange(context, batches, NewColumn(start.type), {Ref(start), end}), input->columns);
}

} // namespace stoker::incremental
