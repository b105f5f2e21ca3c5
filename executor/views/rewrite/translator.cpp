#include "executor/views/rewrite/translator.hpp"

#include "executor/views/rewrite/block.hpp"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <fmt/format.h>

namespace stoker::rewrite {

using duckdb::ExpressionClass;

Translator::Translator(PlanKeys &keys, const View &view, const ColumnKeys &query_columns, Columns others)
    : keys(keys), query_columns(query_columns), facts(view.facts), is_grouped(view.is_grouped),
      others(std::move(others)) {
    for (const auto &[column, value] : view.held) {
        columns.try_emplace(facts.Representative(keys.Of(*value, view.columns)), column);
        if (const auto function = AsPeriodFunction(keys.context, value); function && function->is_bucket) {
            buckets.push_back({facts.Representative(keys.Of(*function->time, view.columns)), *function, column});
        }
    }
}

Expr Translator::Translate(const Expr &expression, std::string_view use) {
    present_use = use;
    return Convert(expression, Need::EXACT);
}

Expr Translator::TranslateKey(const Expr &expression) {
    present_use = "groups";
    return Convert(expression, Need::COMPARED);
}

Expr Translator::TranslateOutput(const Expr &expression) {
    present_use = "columns";
    return Convert(expression, Need::OUTPUT);
}

Expr Translator::TranslateArguments(const Expr &call) {
    present_use = call->Cast<duckdb::BoundAggregateExpression>().function.name;
    return ConvertChildren(call, Need::EXACT);
}

Expr Translator::Convert(const Expr &expression, Need need) {
    const auto used = ColumnsOf(expression);
    if (!expression->IsAggregate() && HasAll(others, used)) {
        return expression;
    }
    const auto key = KeyInQuery(expression);
    const bool is_loose = is_grouped && need == Need::EXACT && HasLooseEquality(expression->return_type);
    if (const auto held = columns.find(key); held != columns.end() && !is_loose) {
        return Cast(Ref(held->second), expression->return_type);
    }
    if (const auto value = facts.FixedValue(key)) {
        return Constant(*value);
    }
    if (auto from_bucket = FromBucket(expression)) {
        return from_bucket;
    }
    if (const auto kind = expression->GetExpressionClass();
        kind == ExpressionClass::BOUND_REF || kind == ExpressionClass::BOUND_AGGREGATE) {
        throw Unusable(fmt::format("its columns are not enough for the query's {}", present_use));
    }
    const auto of_children = AsComparison(expression) ? Need::COMPARED : Need::EXACT;
    return ConvertChildren(expression, need == Need::OUTPUT ? need : of_children);
}

Expr Translator::ConvertChildren(const Expr &expression, Need need) {
    auto copy = expression->Copy();
    duckdb::ExpressionIterator::EnumerateChildren(*copy, [&](duckdb::unique_ptr<duckdb::Expression> &child) {
        child = Convert(Share(std::move(child)), need)->Copy();
    });
    return Share(std::move(copy));
}

Expr Translator::FromBucket(const Expr &expression) {
    if (buckets.empty()) {
        return nullptr;
    }
    auto &context = keys.context;
    const auto function = AsPeriodFunction(context, expression);
    auto comparison = AsComparison(expression);
    if (comparison && comparison->left->IsFoldable()) {
        comparison = comparison->Flipped();
    }
    const auto bound = comparison ? ValueOf(context, *comparison->right) : std::nullopt;
    if (!function && !bound) {
        return nullptr;
    }
    const auto time = KeyInQuery(function ? function->time : comparison->left);
    for (const auto &bucket : buckets) {
        if (bucket.time == time && function && Nests(bucket.function, *function)) {
            return function->At(context, Ref(bucket.column));
        }
        if (bucket.time == time && bound && KeepsBucketsWhole(context, bucket.function, comparison->type, *bound)) {
            auto start = duckdb::BoundCastExpression::AddCastToType(context, Ref(bucket.column)->Copy(), bound->type());
            return Compare({Share(std::move(start)), comparison->type, comparison->right});
        }
    }
    return nullptr;
}

} // namespace stoker::rewrite
