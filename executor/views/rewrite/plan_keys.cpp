#include "executor/views/rewrite/plan_keys.hpp"

#include "common/sql_text.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/ranges.h>
#include <xxhash.h>

namespace stoker::rewrite {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;

//! For what cannot be compared.
Key UniqueKey() {
    return KeyOf("unique", {NewColumn({}).id});
}

Key KeyOfValue(const duckdb::Value &value) {
    return KeyOf(fmt::format("{} {}", value.type().ToString(), value.ToSQLString()));
}

std::string DirectionsOf(const duckdb::vector<duckdb::BoundOrderByNode> &orders) {
    std::string text;
    for (const auto &order : orders) {
        text += fmt::format("{}{},", fmt::underlying(order.type), fmt::underlying(order.null_order));
    }
    return text;
}

std::vector<Key> Sorted(std::vector<Key> keys) {
    std::ranges::sort(keys);
    return keys;
}

} // namespace

Key KeyOf(std::string_view tag, const std::vector<Key> &parts) {
    return XXH3_64bits_withSeed(parts.data(), parts.size() * sizeof(Key), XXH3_64bits(tag.data(), tag.size()));
}

std::optional<duckdb::Value> ValueOf(duckdb::ClientContext &context, const Expression &expression) {
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT) {
        return expression.Cast<duckdb::BoundConstantExpression>().value;
    }
    duckdb::Value value;
    const bool is_known =
        expression.IsFoldable() && duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, value);
    return is_known ? std::optional(value) : std::nullopt;
}

Key PlanKeys::StateKey(const std::string &function, const duckdb::FunctionData *state) {
    if (!is_exact || !state) {
        return 0;
    }
    auto &known = states[fmt::format("{} {}", function, typeid(*state).name())];
    auto same = std::ranges::find_if(known, [&](const auto &other) { return other->Equals(*state); });
    if (same == known.end()) {
        same = known.insert(same, state->Copy());
    }
    return 1 + static_cast<Key>(same - known.begin());
}

//! All that matters of a node, apart from its kind, its type and its children.
std::string PlanKeys::OwnText(const Expression &expression) {
    switch (expression.GetExpressionClass()) {
    case ExpressionClass::BOUND_FUNCTION: {
        const auto &call = expression.Cast<duckdb::BoundFunctionExpression>();
        return fmt::format("{} {}", call.function.name, StateKey(call.function.name, call.bind_info.get()));
    }
    case ExpressionClass::BOUND_AGGREGATE: {
        const auto &call = expression.Cast<duckdb::BoundAggregateExpression>();
        return fmt::format("{} {} {} {} {} {}", call.function.name, StateKey(call.function.name, call.bind_info.get()),
                           call.IsDistinct(), call.children.size(), call.filter != nullptr,
                           call.order_bys ? DirectionsOf(call.order_bys->orders) : "");
    }
    case ExpressionClass::BOUND_WINDOW: {
        const auto &call = expression.Cast<duckdb::BoundWindowExpression>();
        const auto name = call.aggregate ? call.aggregate->name : "";
        const std::array flags{call.ignore_nulls,           call.distinct,
                               call.filter_expr != nullptr, call.start_expr != nullptr,
                               call.end_expr != nullptr,    call.offset_expr != nullptr,
                               call.default_expr != nullptr};
        return fmt::format("{} {} {} {} {} {} {} {} {} {}", name, StateKey(name, call.bind_info.get()),
                           call.children.size(), call.partitions.size(), DirectionsOf(call.orders),
                           DirectionsOf(call.arg_orders), fmt::underlying(call.start), fmt::underlying(call.end),
                           fmt::underlying(call.exclude_clause), flags);
    }
    case ExpressionClass::BOUND_CAST:
        return expression.Cast<duckdb::BoundCastExpression>().try_cast ? "try" : "";
    case ExpressionClass::BOUND_BETWEEN: {
        const auto &between = expression.Cast<duckdb::BoundBetweenExpression>();
        return fmt::format("{} {}", between.lower_inclusive, between.upper_inclusive);
    }
    case ExpressionClass::BOUND_CASE:
    case ExpressionClass::BOUND_COMPARISON:
    case ExpressionClass::BOUND_CONJUNCTION:
    case ExpressionClass::BOUND_OPERATOR:
    case ExpressionClass::BOUND_UNNEST:
        return "";
    default:
        return std::to_string(UniqueKey());
    }
}

Key PlanKeys::Of(const Expression &expression, const ColumnKeys &columns) {
    const auto kind = expression.GetExpressionClass();
    if (kind == ExpressionClass::BOUND_REF) {
        return columns.at(expression.Cast<duckdb::BoundReferenceExpression>().index);
    }
    if (const auto value = ValueOf(context, expression)) {
        return KeyOfValue(*value);
    }
    std::vector<Key> children;
    duckdb::ExpressionIterator::EnumerateChildren(
        expression, [&](const Expression &child) { children.push_back(Of(child, columns)); });
    auto type = expression.GetExpressionType();
    if (kind == ExpressionClass::BOUND_COMPARISON && children[0] > children[1]) {
        type = duckdb::FlipComparisonExpression(type);
    }
    if (kind == ExpressionClass::BOUND_COMPARISON || kind == ExpressionClass::BOUND_CONJUNCTION) {
        std::ranges::sort(children);
    }
    return KeyOf(fmt::format("{} {} {}", fmt::underlying(type), expression.return_type.ToString(), OwnText(expression)),
                 children);
}

//! Starts from the keys of the first input, and makes them the node's.
struct PlanKeys::OfOperator {
    Key Of(const Expr &expression) { return keys.Of(*expression, own.columns); }

    std::vector<Key> Of(const Exprs &expressions) {
        std::vector<Key> all;
        for (const auto &expression : expressions) {
            all.push_back(Of(expression));
        }
        return all;
    }

    Key Of(const std::vector<SortKey> &order) {
        std::vector<Key> all;
        for (const auto &[value, direction, nulls] : order) {
            all.insert(all.end(), {Of(value), fmt::underlying(direction), fmt::underlying(nulls)});
        }
        return KeyOf("order", all);
    }

    //! A sum, so that filters match in any order and grouping.
    void AddFilters(const Exprs &predicates) {
        for (const auto &predicate : Conjuncts(And(predicates))) {
            own.rows += KeyOf("filter", {Of(predicate)});
        }
    }

    void AddSide(const Relation &input, Key side) {
        const auto &of_input = keys.Of(input);
        for (const auto &column : input->columns) {
            own.columns[column.id] = KeyOf("side", {side, of_input.columns.at(column.id)});
        }
    }

    void AddNumbered(const Columns &columns) {
        for (Key place = 0; place < columns.size(); place++) {
            own.columns[columns[place].id] = KeyOf("place", {own.rows, place});
        }
    }

    //! For values that depend on the other rows.
    void AddOverRows(const std::vector<Computed> &outputs) {
        for (const auto &[column, value] : outputs) {
            own.columns[column.id] = KeyOf("over", {own.rows, Of(value)});
        }
    }

    void operator()(const Scan &scan) {
        const auto &table = *scan.table;
        own.rows = KeyOf(QuoteName(table.ParentCatalog().GetName()) + QuoteName(table.ParentSchema().name) +
                         QuoteName(table.name));
        for (const auto &output : scan.outputs) {
            own.columns[output.column.id] = duckdb::IsVirtualColumn(output.position)
                                                ? UniqueKey()
                                                : KeyOf(table.GetColumn(duckdb::LogicalIndex(output.position)).Name());
        }
    }

    void operator()(const Values &values) {
        own.rows = KeyOf(fmt::format("values {}", values.rows.size()), Of(ExpressionsOf(values)));
        AddNumbered(values.columns);
    }

    void operator()(const Generate &generate) {
        const auto &call = generate.call->Cast<duckdb::LogicalGet>();
        auto parts = Of(Refs(generate.arguments));
        parts.push_back(call.named_parameters.empty() ? own.rows : UniqueKey());
        std::ranges::transform(call.parameters, std::back_inserter(parts), KeyOfValue);
        own.rows = KeyOf(call.function.name, parts);
        for (size_t i = 0; i < generate.outputs.size(); i++) {
            own.columns[generate.outputs[i].id] = KeyOf("place", {own.rows, call.GetColumnIds()[i].GetPrimaryIndex()});
        }
    }

    void operator()(const Filter &filter) { AddFilters({filter.predicate}); }

    void operator()(const Project &project) {
        ColumnKeys columns;
        for (const auto &[column, value] : project.outputs) {
            columns[column.id] = Of(value);
        }
        own.columns = std::move(columns);
    }

    void operator()(const Unnest &unnest) {
        own.rows = KeyOf("unnest", {own.rows, KeyOf("", Sorted(Of(ExpressionsOf(unnest))))});
        AddOverRows(unnest.outputs);
    }

    void operator()(const Union &) {
        std::vector<Key> rows;
        std::map<uint64_t, std::vector<Key>> parts;
        for (const auto &input : node.inputs) {
            rows.push_back(keys.Of(input).rows);
            for (const auto &column : node.columns) {
                parts[column.id].push_back(keys.Of(input).columns.at(column.id));
            }
        }
        own = {KeyOf("union", rows)};
        for (const auto &[id, column] : parts) {
            own.columns[id] = KeyOf("union", column);
        }
    }

    void operator()(const InnerJoin &join) {
        std::vector<Key> rows;
        for (const auto &input : node.inputs) {
            const auto key = keys.Of(input).rows;
            AddSide(input, key + static_cast<Key>(std::ranges::count(rows, key)));
            rows.push_back(key);
        }
        own.rows = KeyOf("inner join", Sorted(rows));
        AddFilters(join.predicates);
    }

    void operator()(const Domain &domain) {
        const auto found = keys.domains.find(domain.correlation_id);
        own.rows = found == keys.domains.end() ? UniqueKey() : KeyOf("domain", found->second);
        AddNumbered(domain.columns);
    }

    void operator()(const Join &join) {
        if (join.correlation) {
            auto &domain = keys.domains[join.correlation->id] = Of(Refs(join.correlation->columns));
            domain.push_back(own.rows);
        }
        AddSide(node.inputs[0], 0);
        AddSide(node.inputs[1], 1);
        own.rows = KeyOf(fmt::format("join {} {} {}", fmt::underlying(join.type), join.is_asof, join.mark_types.size()),
                         {own.rows, keys.Of(node.inputs[1]).rows, KeyOf("", Sorted(Of(ExpressionsOf(join))))});
        if (join.mark) {
            AddNumbered({*join.mark});
        }
    }

    void operator()(const Aggregate &aggregate) {
        own.rows = KeyOf("group", {own.rows, KeyOf("", Sorted(Of(Refs(aggregate.groups))))});
        AddOverRows(aggregate.outputs);
    }

    void operator()(const Window &window) { AddOverRows(window.outputs); }

    void operator()(const DistinctOn &distinct) {
        own.rows = KeyOf("distinct on", {own.rows, KeyOf("", Sorted(Of(Refs(distinct.targets)))), Of(distinct.order)});
    }

    void operator()(const Sort &sort) { own.rows = KeyOf("sort", {own.rows, Of(sort.keys)}); }

    void operator()(const Limit &limit) {
        own.rows =
            KeyOf(fmt::format("limit {} {} {}", limit.count.value_or(-1), limit.percent.value_or(-1), limit.offset),
                  {own.rows});
    }

    void operator()(const Shared &) {}

    void operator()(const auto &) {
        own.rows = UniqueKey();
        AddNumbered(node.columns);
    }

    PlanKeys &keys;
    const Node &node;
    RelationKeys own;
};

const RelationKeys &PlanKeys::Of(const Relation &relation) {
    if (const auto known = relations.find(relation); known != relations.end()) {
        return known->second;
    }
    OfOperator of_operator{*this, *relation, relation->inputs.empty() ? RelationKeys() : Of(relation->Input())};
    std::visit(of_operator, relation->op);
    return relations[relation] = std::move(of_operator.own);
}

} // namespace stoker::rewrite
