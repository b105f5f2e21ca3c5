#pragma once

#include "executor/views/incremental/runner.hpp"

namespace stoker::incremental {

// A change is a relation with the column Weight(). It is settled once it is materialized, with each row at most once
// and no weight of zero.

Relation NoChange(const Columns &columns);
//! Gives each row the weight, which is 1 or -1. The rows of a change keep theirs, or change sign.
Relation Signed(const Relation &rows, int64_t sign);
//! What must change for `before` to become `after`. Both may be changes themselves.
Relation Difference(const Relation &after, const Relation &before);
Relation Settle(Runner &runner, const Relation &change);

//! The columns, and whatever else it takes to tell apart values that compare equal.
Exprs Identity(duckdb::ClientContext &context, const Columns &columns);

struct Totals {
    //! The sum of the positive values, and that of the negative ones without its sign.
    int64_t added = 0;
    int64_t removed = 0;
    int64_t greatest = 0;
};

Totals TotalsOf(const Relation &materialized, const Column &column = Weight());

//! The rows that a settled change adds, each as often as it does.
Relation AddedRows(duckdb::ClientContext &context, const Relation &settled);
//! The rows that it removes, each once, with their negative weights.
Relation Removals(const Relation &settled);

} // namespace stoker::incremental
