#include "executor/views/rewrite/view_rows.hpp"

#include <duckdb/planner/expression/bound_cast_expression.hpp>

namespace stoker::rewrite {

Expr WithoutCasts(Expr value) {
    while (value->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
        const auto &cast = value->Cast<duckdb::BoundCastExpression>();
        if (cast.try_cast || !cast.return_type.IsNumeric() || !cast.child->return_type.IsNumeric()) {
            break;
        }
        value = Expr(value, cast.child.get());
    }
    return value;
}

Measures::Measures(PlanKeys &keys, const std::vector<Computed> &held, const ColumnKeys &columns, const Facts &facts)
    : keys(keys), facts(facts) {
    for (const auto &[column, value] : held) {
        const bool is_call = value->GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE;
        if (const auto function = is_call ? AdditiveFunction(value) : std::nullopt) {
            by_key[KeyOfMeasure(*function, ArgumentOf(value), columns)] = column;
        }
    }
}

std::optional<Column> Measures::Find(Additive function, const Expr &argument, const ColumnKeys &columns) const {
    const auto found = by_key.find(KeyOfMeasure(function, argument, columns));
    return found == by_key.end() ? std::nullopt : std::optional(found->second);
}

Key Measures::KeyOfMeasure(Additive function, Expr argument, const ColumnKeys &columns) const {
    if (function == Additive::COUNT) {
        argument = WithoutCasts(argument);
        const auto constant = ValueOf(keys.context, *argument);
        if (constant ? !constant->IsNull() : facts.IsNeverNull(keys.Of(*argument, columns))) {
            return KeyOf("rows");
        }
    }
    return KeyOf("measure", {static_cast<Key>(function), facts.Representative(keys.Of(*argument, columns))});
}

} // namespace stoker::rewrite
