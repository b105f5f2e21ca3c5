#include "executor/views/incremental/lowering.hpp"

#include "common/invariant.hpp"
#include "executor/host/compat/bound_plans.hpp"

#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/planner/operator/list.hpp>

namespace stoker::incremental {

namespace {

using duckdb::ExpressionType;
using duckdb::idx_t;
using duckdb::make_uniq;
using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;
using BoundExpression = duckdb::unique_ptr<duckdb::Expression>;
using BoundExpressions = duckdb::vector<BoundExpression>;
using Bindings = std::map<uint64_t, duckdb::ColumnBinding>;

//! Each reader of a shared node gets a copy, so CTEs that each read the last one twice double the plan each time.
constexpr size_t MAX_OPERATORS = 20'000;

struct Lowered {
    Plan plan;
    Bindings bindings;
};

BoundExpression Bind(const Expr &expression, const Bindings &bindings) {
    auto copy = expression->Copy();
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundReferenceExpression>(
        copy, [&](auto &reference, auto &place) {
            STOKER_CHECK(bindings.contains(reference.index));
            place = make_uniq<duckdb::BoundColumnRefExpression>(reference.return_type, bindings.at(reference.index));
        });
    return copy;
}

BoundExpressions Bind(const Exprs &expressions, const Bindings &bindings) {
    BoundExpressions bound;
    for (const auto &expression : expressions) {
        bound.push_back(Bind(expression, bindings));
    }
    return bound;
}

duckdb::vector<duckdb::BoundOrderByNode> Bind(const std::vector<SortKey> &keys, const Bindings &bindings) {
    duckdb::vector<duckdb::BoundOrderByNode> orders;
    for (const auto &key : keys) {
        orders.emplace_back(key.direction, key.nulls, Bind(key.value, bindings));
    }
    return orders;
}

Exprs ValuesOf(const std::vector<Computed> &outputs) {
    Exprs values;
    std::ranges::transform(outputs, std::back_inserter(values), &Computed::value);
    return values;
}

Bindings Numbered(const Columns &columns, idx_t table_index, Bindings bindings = {}) {
    for (idx_t i = 0; i < columns.size(); i++) {
        bindings[columns[i].id] = {table_index, i};
    }
    return bindings;
}

Bindings Numbered(const std::vector<Computed> &outputs, idx_t table_index, Bindings bindings = {}) {
    Columns columns;
    std::ranges::transform(outputs, std::back_inserter(columns), &Computed::column);
    return Numbered(columns, table_index, std::move(bindings));
}

Plan Over(Plan parent, Plan child) {
    parent->children.push_back(std::move(child));
    return parent;
}

//! DuckDB has no rows without columns.
Exprs Padded(Exprs values) {
    return values.empty() ? Exprs{Integer(0)} : std::move(values);
}

duckdb::vector<duckdb::LogicalType> TypesOf(const Exprs &values) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const auto &value : Padded(values)) {
        types.push_back(value->return_type);
    }
    return types;
}

Plan Projected(Lowered input, const Exprs &values, idx_t table_index) {
    return Over(make_uniq<duckdb::LogicalProjection>(table_index, Bind(Padded(values), input.bindings)),
                std::move(input.plan));
}

duckdb::unique_ptr<duckdb::TableFilter> PruningFilter(const std::vector<ValueRange> &ranges) {
    auto any = make_uniq<duckdb::ConjunctionOrFilter>();
    for (const auto &[low, high] : ranges) {
        auto both = make_uniq<duckdb::ConjunctionAndFilter>();
        both->child_filters.push_back(
            make_uniq<duckdb::ConstantFilter>(ExpressionType::COMPARE_GREATERTHANOREQUALTO, low));
        both->child_filters.push_back(
            make_uniq<duckdb::ConstantFilter>(ExpressionType::COMPARE_LESSTHANOREQUALTO, high));
        any->child_filters.push_back(std::move(both));
    }
    return make_uniq<duckdb::OptionalFilter>(std::move(any));
}

class Lowerer {
public:
    explicit Lowerer(duckdb::Binder &binder) : binder(binder) {}

    Lowered Lower(const Relation &relation) {
        if (++operator_count > MAX_OPERATORS) {
            throw std::runtime_error("its plan is too large");
        }
        return std::visit([&](const auto &op) { return Lower(op, *relation); }, relation->op);
    }

private:
    Lowered Lower(const Scan &scan, const Node &node) {
        auto get = BindTableScan(binder.context, *scan.table, binder.GenerateTableIndex());
        for (const auto &output : scan.outputs) {
            get->AddColumnId(output.position);
            if (!output.wanted.empty()) {
                get->table_filters.PushFilter(duckdb::ColumnIndex(output.position), PruningFilter(output.wanted));
            }
        }
        auto bindings = Numbered(node.columns, get->table_index);
        return {std::move(get), std::move(bindings)};
    }

    Lowered Lower(const Buffer &buffer, const Node &node) {
        const auto index = binder.GenerateTableIndex();
        auto get = make_uniq<duckdb::LogicalColumnDataGet>(index, buffer.rows->Types(), *buffer.rows);
        get->SetEstimatedCardinality(buffer.rows->Count());
        return {std::move(get), Numbered(node.columns, index)};
    }

    Lowered Lower(const Values &values, const Node &node) {
        const auto index = binder.GenerateTableIndex();
        const auto types = TypesOf(Refs(node.columns));
        if (values.rows.empty()) {
            return {make_uniq<duckdb::LogicalEmptyResult>(
                        types, duckdb::LogicalOperator::GenerateColumnBindings(index, types.size())),
                    Numbered(node.columns, index)};
        }
        duckdb::vector<BoundExpressions> rows;
        for (const auto &row : values.rows) {
            rows.push_back(Bind(Padded(row), {}));
        }
        return {Over(make_uniq<duckdb::LogicalExpressionGet>(index, types, std::move(rows)),
                     make_uniq<duckdb::LogicalDummyScan>(binder.GenerateTableIndex())),
                Numbered(node.columns, index)};
    }

    Lowered Lower(const Generate &generate, const Node &node) {
        auto plan = generate.call->Copy(binder.context);
        auto &get = plan->Cast<duckdb::LogicalGet>();
        get.table_index = binder.GenerateTableIndex();
        auto bindings = Numbered(generate.outputs, get.table_index);
        if (!node.inputs.empty()) {
            const auto index = binder.GenerateTableIndex();
            auto values = Refs(generate.arguments);
            for (const auto &column : node.Input()->columns) {
                bindings[column.id] = {index, values.size()};
                get.projected_input.push_back(values.size());
                values.push_back(Ref(column));
            }
            get.children.push_back(Projected(Lower(node.Input()), values, index));
        }
        return {std::move(plan), std::move(bindings)};
    }

    Lowered Lower(const Filter &filter, const Node &node) {
        auto [plan, bindings] = Lower(node.Input());
        return {Over(make_uniq<duckdb::LogicalFilter>(Bind(filter.predicate, bindings)), std::move(plan)), bindings};
    }

    Lowered Lower(const Project &project, const Node &node) {
        const auto index = binder.GenerateTableIndex();
        return {Projected(Lower(node.Input()), ValuesOf(project.outputs), index), Numbered(node.columns, index)};
    }

    template <class Logical>
    Lowered AddColumns(const std::vector<Computed> &outputs, const Node &node) {
        auto [plan, bindings] = Lower(node.Input());
        const auto index = binder.GenerateTableIndex();
        auto op = make_uniq<Logical>(index);
        op->expressions = Bind(ValuesOf(outputs), bindings);
        return {Over(std::move(op), std::move(plan)), Numbered(outputs, index, bindings)};
    }

    Lowered Lower(const Unnest &unnest, const Node &node) {
        return AddColumns<duckdb::LogicalUnnest>(unnest.outputs, node);
    }

    Lowered Lower(const Window &window, const Node &node) {
        return AddColumns<duckdb::LogicalWindow>(window.outputs, node);
    }

    Lowered Lower(const Union &, const Node &node) {
        duckdb::vector<Plan> inputs;
        for (const auto &input : node.inputs) {
            inputs.push_back(Projected(Lower(input), Refs(node.columns), binder.GenerateTableIndex()));
        }
        if (inputs.size() == 1) {
            auto bindings = Numbered(node.columns, inputs[0]->GetTableIndex()[0]);
            return {std::move(inputs[0]), std::move(bindings)};
        }
        const auto index = binder.GenerateTableIndex();
        return {make_uniq<duckdb::LogicalSetOperation>(index, std::max<idx_t>(node.columns.size(), 1),
                                                       std::move(inputs), duckdb::LogicalOperatorType::LOGICAL_UNION,
                                                       true),
                Numbered(node.columns, index)};
    }

    Lowered Lower(const InnerJoin &join, const Node &node) {
        Lowered all;
        for (const auto &input : node.inputs) {
            auto [plan, bindings] = Lower(input);
            all.plan = all.plan ? make_uniq<duckdb::LogicalCrossProduct>(std::move(all.plan), std::move(plan))
                                : std::move(plan);
            all.bindings.merge(bindings);
            STOKER_CHECK(bindings.empty());
        }
        if (!join.predicates.empty()) {
            all.plan =
                Over(make_uniq<duckdb::LogicalFilter>(Bind(And(join.predicates), all.bindings)), std::move(all.plan));
        }
        return all;
    }

    Lowered Lower(const Join &join, const Node &node) {
        auto [left, bindings] = Lower(node.inputs[0]);
        auto right = Lower(node.inputs[1]);
        bindings.merge(right.bindings);
        STOKER_CHECK(right.bindings.empty());
        duckdb::vector<duckdb::JoinCondition> conditions;
        for (const auto &condition : join.conditions) {
            auto &bound = conditions.emplace_back();
            bound.left = Bind(condition.left, bindings);
            bound.right = Bind(condition.right, bindings);
            bound.comparison = condition.type;
        }
        auto plan = duckdb::LogicalComparisonJoin::CreateJoin(
            join.type, join.is_asof ? duckdb::JoinRefType::ASOF : duckdb::JoinRefType::REGULAR, std::move(left),
            std::move(right.plan), std::move(conditions), Bind(join.predicates, bindings));
        if (join.mark) {
            auto &marking = plan->Cast<duckdb::LogicalComparisonJoin>();
            marking.mark_index = binder.GenerateTableIndex();
            marking.mark_types = join.mark_types;
            marking.convert_mark_to_semi = false;
            bindings[join.mark->id] = {marking.mark_index, 0};
        }
        std::erase_if(bindings, [&](const auto &binding) { return !Has(node.columns, {binding.first}); });
        return {std::move(plan), std::move(bindings)};
    }

    Lowered Lower(const Aggregate &aggregate, const Node &node) {
        auto [plan, bindings] = Lower(node.Input());
        const auto values =
            node.columns.empty() ? Exprs{CallAggregate(binder.context, "count_star", {})} : ValuesOf(aggregate.outputs);
        const auto group_index = binder.GenerateTableIndex();
        const auto value_index = binder.GenerateTableIndex();
        auto op = make_uniq<duckdb::LogicalAggregate>(group_index, value_index, Bind(values, bindings));
        op->groups = Bind(Refs(aggregate.groups), bindings);
        if (!op->groups.empty()) {
            auto &set = op->grouping_sets.emplace_back();
            while (set.size() < op->groups.size()) {
                set.insert(set.size());
            }
        }
        return {Over(std::move(op), std::move(plan)),
                Numbered(aggregate.outputs, value_index, Numbered(aggregate.groups, group_index))};
    }

    //! DuckDB's optimizer expects a projection here.
    Lowered LowerAsProjection(const Relation &relation) {
        const auto index = binder.GenerateTableIndex();
        return {Projected(Lower(relation), Refs(relation->columns), index), Numbered(relation->columns, index)};
    }

    Lowered Lower(const DistinctOn &distinct, const Node &node) {
        auto [plan, bindings] = LowerAsProjection(node.Input());
        auto op = make_uniq<duckdb::LogicalDistinct>(Bind(Refs(distinct.targets), bindings),
                                                     duckdb::DistinctType::DISTINCT_ON);
        if (!distinct.order.empty()) {
            op->order_by = make_uniq<duckdb::BoundOrderModifier>();
            op->order_by->orders = Bind(distinct.order, bindings);
        }
        return {Over(std::move(op), std::move(plan)), bindings};
    }

    Lowered Lower(const Sort &sort, const Node &node) {
        auto [plan, bindings] = LowerAsProjection(node.Input());
        return {Over(make_uniq<duckdb::LogicalOrder>(Bind(sort.keys, bindings)), std::move(plan)), bindings};
    }

    Lowered Lower(const Limit &limit, const Node &node) {
        using duckdb::BoundLimitNode;
        auto [plan, bindings] = Lower(node.Input());
        auto count = limit.count ? BoundLimitNode::ConstantValue(*limit.count) : BoundLimitNode();
        auto op = make_uniq<duckdb::LogicalLimit>(
            limit.percent ? BoundLimitNode::ConstantPercentage(*limit.percent) : std::move(count),
            limit.offset > 0 ? BoundLimitNode::ConstantValue(limit.offset) : BoundLimitNode());
        return {Over(std::move(op), std::move(plan)), bindings};
    }

    Lowered Lower(const Shared &, const Node &node) { return Lower(node.Input()); }

    static Lowered Lower(const Stored &, const Node &) { throw std::logic_error("a stored node was not read"); }
    static Lowered Lower(const Domain &, const Node &) { throw std::logic_error("a subquery stayed correlated"); }

    duckdb::Binder &binder;
    size_t operator_count = 0;
};

} // namespace

Plan Lower(duckdb::Binder &binder, const Relation &relation, idx_t table_index) {
    return Projected(Lowerer(binder).Lower(relation), Refs(relation->columns), table_index);
}

} // namespace stoker::incremental
