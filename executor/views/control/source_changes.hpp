#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! Triggers the views that read a changed table, and has those inspected that the news may concern in a subtler way.
void FollowSources(Transition &step, const SourceNews &news);

} // namespace stoker
