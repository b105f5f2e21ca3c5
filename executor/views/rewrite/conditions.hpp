#pragma once

#include "executor/views/rewrite/plan_keys.hpp"

namespace stoker::rewrite {

//! What a predicate says, in a form that outlives its plan.
struct Condition {
    enum class Kind { OTHER, NOT_NULL, SAME, ONE_OF, BOUND, ANY };

    Key key = 0;
    Kind kind = Kind::OTHER;
    Key subject = 0;
    //! For SAME: what the subject equals.
    Key other = 0;
    //! For BOUND: how the subject compares with the one value.
    duckdb::ExpressionType comparison = duckdb::ExpressionType::INVALID;
    std::vector<duckdb::Value> values;
    //! For ANY: all of one of these hold.
    std::vector<std::vector<Condition>> alternatives;
};

using Conditions = std::vector<Condition>;

Conditions ConditionsOf(PlanKeys &keys, const Exprs &predicates, const ColumnKeys &columns);

//! What is known of rows that meet some conditions. It proves simple things, and says no to the rest.
class Facts {
public:
    explicit Facts(Conditions conditions);

    [[nodiscard]] bool Imply(const Condition &wanted) const;
    [[nodiscard]] bool IsNeverNull(Key subject) const;
    //! One key for all the expressions that are known to have the same value.
    [[nodiscard]] Key Representative(Key subject) const;
    //! The one value that the subject can have.
    [[nodiscard]] std::optional<duckdb::Value> FixedValue(Key subject) const;

private:
    const Conditions conditions;
    std::unordered_map<Key, Key> equals;
};

} // namespace stoker::rewrite
