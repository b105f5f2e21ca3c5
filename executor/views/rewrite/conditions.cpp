#include "executor/views/rewrite/conditions.hpp"

#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>

namespace stoker::rewrite {
namespace {

using duckdb::Value;
using Kind = Condition::Kind;
using enum duckdb::ExpressionType;

//! Lists are compared item by item.
constexpr size_t MAX_LISTED_VALUES = 256;

std::optional<Value> PlainValueOf(duckdb::ClientContext &context, const duckdb::Expression &expression) {
    const auto value = ValueOf(context, expression);
    return value && !value->IsNull() && !value->type().IsNested() ? value : std::nullopt;
}

void ReadComparison(PlanKeys &keys, Comparison comparison, const ColumnKeys &columns, Condition &condition) {
    if (comparison.MatchesNulls() || comparison.type == COMPARE_DISTINCT_FROM) {
        return;
    }
    if (comparison.left->IsFoldable()) {
        comparison = comparison.Flipped();
    }
    condition.subject = keys.Of(*comparison.left, columns);
    if (const auto value = PlainValueOf(keys.context, *comparison.right)) {
        condition.kind = comparison.type == COMPARE_EQUAL ? Kind::ONE_OF : Kind::BOUND;
        condition.comparison = comparison.type;
        condition.values = {*value};
    } else if (const auto &type = comparison.left->return_type;
               comparison.type == COMPARE_EQUAL && type == comparison.right->return_type && !HasLooseEquality(type)) {
        condition.kind = Kind::SAME;
        condition.other = keys.Of(*comparison.right, columns);
    }
}

Condition ConditionOf(PlanKeys &keys, const Expr &predicate, const ColumnKeys &columns) {
    Condition condition{keys.Of(*predicate, columns)};
    const auto type = predicate->GetExpressionType();
    if (const auto comparison = AsComparison(predicate)) {
        ReadComparison(keys, *comparison, columns, condition);
    } else if (type == CONJUNCTION_OR) {
        condition.kind = Kind::ANY;
        for (const auto &side : predicate->Cast<duckdb::BoundConjunctionExpression>().children) {
            condition.alternatives.push_back(ConditionsOf(keys, Conjuncts(Expr(predicate, side.get())), columns));
        }
    } else if (type == OPERATOR_IS_NOT_NULL || type == COMPARE_IN) {
        const auto &operands = predicate->Cast<duckdb::BoundOperatorExpression>().children;
        condition.subject = keys.Of(*operands[0], columns);
        for (const auto &item : operands | std::views::drop(1) | std::views::take(MAX_LISTED_VALUES)) {
            if (const auto value = PlainValueOf(keys.context, *item)) {
                condition.values.push_back(*value);
            }
        }
        if (condition.values.size() + 1 == operands.size()) {
            condition.kind = type == COMPARE_IN ? Kind::ONE_OF : Kind::NOT_NULL;
        }
    }
    return condition;
}

bool Meets(const Value &value, const Condition &wanted) {
    const auto &bound = wanted.values.front();
    if (wanted.kind == Kind::ONE_OF) {
        return std::ranges::any_of(wanted.values, [&](const Value &item) { return item == value; });
    }
    if (value == bound) {
        return wanted.comparison == COMPARE_LESSTHANOREQUALTO || wanted.comparison == COMPARE_GREATERTHANOREQUALTO;
    }
    const bool wants_less = wanted.comparison == COMPARE_LESSTHAN || wanted.comparison == COMPARE_LESSTHANOREQUALTO;
    return wanted.comparison == COMPARE_NOTEQUAL || wants_less == (value < bound);
}

//! -1 for an upper bound, and 1 for a lower one.
int DirectionOf(const Condition &bound) {
    const bool is_upper = bound.comparison == COMPARE_LESSTHAN || bound.comparison == COMPARE_LESSTHANOREQUALTO;
    return bound.kind != Kind::BOUND || bound.comparison == COMPARE_NOTEQUAL ? 0 : is_upper ? -1 : 1;
}

//! Both are of one subject, and have values.
bool Narrows(const Condition &known, const Condition &wanted) {
    const auto &value = known.values.front();
    if (value.type() != wanted.values.front().type()) {
        return false;
    }
    if (known.kind == Kind::ONE_OF) {
        return std::ranges::all_of(known.values, [&](const Value &item) { return Meets(item, wanted); });
    }
    const bool is_strict = known.comparison == COMPARE_LESSTHAN || known.comparison == COMPARE_GREATERTHAN;
    return DirectionOf(known) != 0 && DirectionOf(known) == DirectionOf(wanted) &&
           (Meets(value, wanted) || (is_strict && value == wanted.values.front()));
}

} // namespace

Conditions ConditionsOf(PlanKeys &keys, const Exprs &predicates, const ColumnKeys &columns) {
    Conditions conditions;
    for (const auto &predicate : predicates) {
        conditions.push_back(ConditionOf(keys, predicate, columns));
    }
    return conditions;
}

Facts::Facts(Conditions conditions) : conditions(std::move(conditions)) {
    for (const auto &condition : this->conditions) {
        const auto left = Representative(condition.subject);
        if (const auto right = Representative(condition.other); condition.kind == Kind::SAME && left != right) {
            equals[left] = right;
        }
    }
}

Key Facts::Representative(Key subject) const {
    for (auto next = equals.find(subject); next != equals.end(); next = equals.find(subject)) {
        subject = next->second;
    }
    return subject;
}

bool Facts::IsNeverNull(Key subject) const {
    return std::ranges::any_of(conditions, [&](const Condition &known) {
        return known.kind != Kind::OTHER && known.kind != Kind::ANY &&
               Representative(known.subject) == Representative(subject);
    });
}

std::optional<Value> Facts::FixedValue(Key subject) const {
    const auto fixing = std::ranges::find_if(conditions, [&](const Condition &known) {
        return known.kind == Kind::ONE_OF && known.values.size() == 1 && !HasLooseEquality(known.values[0].type()) &&
               Representative(known.subject) == Representative(subject);
    });
    return fixing == conditions.end() ? std::nullopt : std::optional(fixing->values[0]);
}

bool Facts::Imply(const Condition &wanted) const {
    if (std::ranges::count(conditions, wanted.key, &Condition::key) > 0) {
        return true;
    }
    const auto subject = Representative(wanted.subject);
    switch (wanted.kind) {
    case Kind::NOT_NULL:
        return IsNeverNull(subject);
    case Kind::SAME:
        return subject == Representative(wanted.other) && IsNeverNull(subject);
    case Kind::ONE_OF:
    case Kind::BOUND:
        return std::ranges::any_of(conditions, [&](const Condition &known) {
            return (known.kind == Kind::ONE_OF || known.kind == Kind::BOUND) &&
                   Representative(known.subject) == subject && Narrows(known, wanted);
        });
    case Kind::ANY:
        return std::ranges::any_of(wanted.alternatives, [&](const Conditions &side) {
            return std::ranges::all_of(side, [&](const Condition &part) { return Imply(part); });
        });
    case Kind::OTHER:
        break;
    }
    return false;
}

} // namespace stoker::rewrite
