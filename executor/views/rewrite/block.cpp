#include "executor/views/rewrite/block.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <fmt/format.h>

#include <set>

namespace stoker::rewrite {
namespace {

constexpr size_t MAX_INPUTS = 16;
//! Subqueries that each use a column of the last one twice double its expression each time.
constexpr size_t MAX_EXPRESSION_NODES = 20'000;

size_t CountNodes(const duckdb::Expression &expression) {
    size_t count = 1;
    duckdb::ExpressionIterator::EnumerateChildren(expression,
                                                  [&](const duckdb::Expression &child) { count += CountNodes(child); });
    return count;
}

class Flattener {
public:
    //! Gives the value of each of the relation's columns. `is_top` holds while only projections lie above it.
    Replacements Flatten(const Relation &relation, bool is_top) {
        if (relation->As<Shared>()) {
            return Flatten(relation->Input(), is_top);
        }
        if (const auto *project = relation->As<Project>()) {
            return Compute(project->outputs, Flatten(relation->Input(), is_top));
        }
        if (const auto *aggregate = is_top ? relation->As<Aggregate>() : nullptr) {
            const auto inner = Flatten(relation->Input(), false);
            auto values = Compute(aggregate->outputs, inner);
            block.is_grouped = true;
            for (const auto &group : aggregate->groups) {
                block.groups.push_back(values[group.id] = inner.at(group.id));
            }
            return values;
        }
        if (!relation->As<Filter>() && !relation->As<InnerJoin>()) {
            return AddLeaf(relation);
        }
        Replacements values;
        for (const auto &input : relation->inputs) {
            values.merge(Flatten(input, false));
        }
        for (const auto &predicate : ExpressionsOf(relation->op)) {
            std::ranges::copy(Conjuncts(Inline(predicate, values)), std::back_inserter(block.predicates));
        }
        return values;
    }

    Block block;

private:
    Expr Inline(const Expr &expression, const Replacements &values) {
        auto inlined = Substitute(expression, values);
        node_count += CountNodes(*inlined);
        if (node_count > MAX_EXPRESSION_NODES) {
            throw Unusable("the expressions are too large to match");
        }
        return inlined;
    }

    Replacements Compute(const std::vector<Computed> &outputs, const Replacements &inner) {
        Replacements values;
        for (const auto &[column, value] : outputs) {
            values[column.id] = Inline(value, inner);
        }
        return values;
    }

    //! With columns of its own, since a CTE that is read twice is one node.
    Replacements AddLeaf(const Relation &leaf) {
        if (block.inputs.size() == MAX_INPUTS) {
            throw Unusable(fmt::format("more than {} tables are joined", MAX_INPUTS));
        }
        const auto &input = block.inputs.emplace_back(Rename(leaf, leaf->columns, NewColumnsLike(leaf->columns)));
        Replacements values;
        for (size_t i = 0; i < leaf->columns.size(); i++) {
            values[leaf->columns[i].id] = Ref(input->columns[i]);
        }
        if (const auto *scan = leaf->As<Scan>()) {
            NoteConstraints(*scan, values);
        } else if (const auto *sort = leaf->As<Limit>() ? leaf->Input()->As<Sort>() : nullptr) {
            block.order = sort->keys;
            for (auto &key : block.order) {
                key.value = Inline(key.value, values);
            }
        }
        return values;
    }

    void NoteConstraints(const Scan &scan, const Replacements &values) {
        for (const auto &constraint : scan.table->GetConstraints()) {
            for (const auto &output : scan.outputs) {
                if (constraint->type == duckdb::ConstraintType::NOT_NULL &&
                    constraint->Cast<duckdb::NotNullConstraint>().index.index == output.position) {
                    block.constraints.push_back(IsNotNull(values.at(output.column.id)));
                }
            }
        }
    }

    size_t node_count = 0;
};

bool NamesOrderedAggregate(const std::string &name) {
    static const std::set<std::string> NAMES = {"any_value", "approx_quantile", "approx_top_k", "arbitrary",
                                                "array_agg", "first",           "group_concat", "last",
                                                "list",      "listagg",         "mode",         "reservoir_quantile",
                                                "string_agg"};
    return NAMES.contains(name);
}

} // namespace

Block ToBlock(const Relation &relation) {
    Flattener flattener;
    const auto values = flattener.Flatten(relation, true);
    auto &block = flattener.block;
    for (const auto &column : relation->columns) {
        block.outputs.push_back(values.at(column.id));
    }
    if (block.is_grouped || block.inputs.size() > 1) {
        block.order.clear();
    }
    return std::move(block);
}

Exprs CallsIn(const Exprs &expressions) {
    Exprs calls;
    for (const auto &expression : expressions) {
        duckdb::ExpressionIterator::VisitExpression<duckdb::BoundAggregateExpression>(
            *expression, [&](const auto &call) { calls.emplace_back(expression, &call); });
    }
    return calls;
}

BlockKeys::BlockKeys(PlanKeys &keys, const Block &block, const std::vector<size_t> &order)
    : inputs(block.inputs.size()) {
    std::map<Key, Key> counts;
    for (size_t i = 0; i < block.inputs.size(); i++) {
        const auto place = order.empty() ? i : order[i];
        const auto &input = block.inputs[place];
        const auto &of_input = keys.Of(input);
        inputs[place] = KeyOf("input", {of_input.rows, counts[of_input.rows]++});
        for (const auto &column : input->columns) {
            columns[column.id] = KeyOf("column", {inputs[place], of_input.columns.at(column.id)});
        }
    }
}

bool FollowsRowOrder(const duckdb::Expression &call) {
    if (call.GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE) {
        const auto &aggregate = call.Cast<duckdb::BoundAggregateExpression>();
        return !aggregate.order_bys && NamesOrderedAggregate(aggregate.function.name);
    }
    const auto &window = call.Cast<duckdb::BoundWindowExpression>();
    const bool counts_rows = window.start != duckdb::WindowBoundary::UNBOUNDED_PRECEDING ||
                             window.end == duckdb::WindowBoundary::CURRENT_ROW_ROWS ||
                             window.end == duckdb::WindowBoundary::EXPR_FOLLOWING_ROWS ||
                             window.end == duckdb::WindowBoundary::EXPR_PRECEDING_ROWS;
    return window.orders.empty() && window.arg_orders.empty() &&
           (!window.aggregate || counts_rows || NamesOrderedAggregate(window.aggregate->name));
}

bool StandsAlone(const Relation &relation) {
    return std::ranges::none_of(BottomUp(relation), [](const Relation &node) { return node->As<Domain>() != nullptr; });
}

} // namespace stoker::rewrite
