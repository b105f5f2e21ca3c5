#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

// The life of a view's task: queued, running, ended. These evaluate nothing, so their callers must.

void QueueAttempt(Transition &step, TrackedView &view, TaskPurpose purpose, bool inherits_place = false);
void StopAttempt(Transition &step, TrackedView &view, Attempt::Stop stop);
//! Gives the task its order, unless it is no longer wanted.
void BeginAttempt(Transition &step, TrackedView &view);
void EndAttempt(Transition &step, TrackedView &view, const event::TaskEnded &ended);

//! Gives up the view's creation, rename or drop.
void Abandon(Transition &step, TrackedView &view, std::string reason);
//! Lets the slot that is due pass without a refresh.
void GiveUpTurn(Transition &step, TrackedView &view);
//! For a state that was read from its table, and not written here.
void AdoptState(Transition &step, TrackedView &view, RunState state);

//! Between tries at a store or a run state that cannot be reached.
inline constexpr std::chrono::seconds OUTAGE_BACKOFF{2};

} // namespace stoker
