#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

//! The same rows, with no Correlation and no Domain left.
//!
//! A domain can always be written as the distinct values of the join's left side, but that costs a table of state and
//! makes every change of the left side a change of the right. So it is first removed where the subquery allows.
Relation Decorrelate(const Relation &root);

} // namespace stoker::incremental
