#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! Decides what a view does next: it queues a task or an inspection, sets its timer, or answers those who wait.
//! Call it after anything that it depends on has changed.
void Evaluate(Transition &step, TrackedView &view, bool inherits_place = false);
//! First the views that wait for it, so that they get its place in the pool before it does.
void EvaluateWithChildren(Transition &step, TrackedView &view, bool inherits_place = false);
void EvaluateAll(Transition &step);

//! Starts the view afresh if this process has gained or lost its pool.
void FollowLease(Transition &step, TrackedView &view);
void Publish(Transition &step, const TrackedView &view);

} // namespace stoker
