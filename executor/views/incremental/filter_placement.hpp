#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

// These move each predicate as far down as it can go, so that a comma join becomes a join with keys, and EXISTS a semi
// join. DuckDB's own pass would fold the clock into a constant, and move filters into the scans.

Relation PushFilter(const Relation &input, const Expr &predicate);

//! Inner joins among the inputs become part of this one.
Relation JoinAll(const Relations &inputs, const Exprs &predicates);

} // namespace stoker::incremental
