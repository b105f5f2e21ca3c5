#pragma once

#include "executor/views/incremental/runner.hpp"

namespace stoker::incremental {

// These read the few rows of a plan that go with some rows at hand, without computing the others. They take plans
// that have no Stored node and no clock.

//! The rows of `relation` that match some row of `rows` in each equality, whose left side is of `rows`.
//! With no equality, that is all of them, unless `rows` is empty.
Relation Matching(Runner &runner, const Relation &relation, const Relation &rows,
                  const std::vector<Comparison> &equalities);

//! For Matching: each column of `left` is not distinct from the one of `right` in the same place.
std::vector<Comparison> SameValues(const Columns &left, const Columns &right);

struct JoinInput {
    Relation rows;
    //! If it is set, the input is taken as it was before this change.
    Relation undone_change;
};

//! Joins the inputs to `rows` one at a time, each by the keys of what has been joined so far. Weights multiply.
//! It applies each predicate as soon as it has its columns.
Relation JoinOutwards(Runner &runner, Relation rows, std::vector<JoinInput> inputs, const Exprs &predicates);

//! The equalities among the predicates that join those columns, on their left, to these.
std::vector<Comparison> EqualitiesBetween(const Exprs &predicates, const Columns &left, const Columns &right);

//! The conditions of which a right row must meet all to matter to a left row.
std::vector<Comparison> KeyConditions(const Join &join);

} // namespace stoker::incremental
