#pragma once

#include "common/time.hpp"

#include <string>

namespace stoker {

//! The zone's name as the system spells it. Throws an SqlError that has no position.
std::string ResolveZone(const std::string &typed);

//! A stretch of time in which a zone's wall clock is not moved.
struct ZoneStretch {
    std::chrono::seconds offset{0};
    TimePoint end = TimePoint::max();
};

// These take a zone that this machine does not know for UTC. A wall clock's reading is held as if it were in UTC.

ZoneStretch StretchAt(const std::string &zone, TimePoint time);
//! When the wall clock first shows this reading, or jumps over it.
TimePoint FirstTimeShowing(const std::string &zone, TimePoint reading);

} // namespace stoker
