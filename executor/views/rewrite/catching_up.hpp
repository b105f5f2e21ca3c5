#pragma once

#include "executor/views/rewrite/pending_changes.hpp"

namespace stoker::rewrite {

//! The rows that a refresh would leave, as a plan that writes nothing. It lacks the columns that do not follow from
//! their stored values and the changes. Throws Unusable.
ViewRows CatchUp(PlanKeys &keys, const BoundView &view, const std::vector<InputChange> &changes);

//! About how many rows' work that plan is, beyond reading the view. `input_rows` go with the view's inputs.
int64_t CostOfCatchingUp(const std::vector<int64_t> &input_rows, const std::vector<InputChange> &changes);

} // namespace stoker::rewrite
