#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! Decides all that happens to views, and does none of it: an event goes in, and effects come out. It reads no clock,
//! starts no thread and knows nothing of DuckDB. One thread uses it at a time.
//!
//! A view is at rest, or has one Attempt, which is QUEUED and then RUNNING. A view at rest may await one inspection.
class ViewMachine {
public:
    ViewMachine();

    Effects On(const Event &event, const Moment &moment);
    [[nodiscard]] const TrackedViews &Views() const { return views; }

private:
    TrackedViews views;
};

} // namespace stoker
