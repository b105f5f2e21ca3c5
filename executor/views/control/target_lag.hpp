#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! Finds the views that some TARGET_LAG paces: those that have one, and their ancestors up to any that appends on a
//! schedule or on request. Gives the ids of all that are paced or were. It costs nothing while there are none.
std::set<int64_t> FindPacedViews(TrackedViews &views, std::set<int64_t> changed);

//! When a paced view that may be stale must start, so that it and each descendant end within their lags.
TimePoint LatestStart(TrackedViews &views, const TrackedView &view);

} // namespace stoker
