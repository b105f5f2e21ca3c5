#pragma once

#include <chrono>

namespace stoker {

using Duration = std::chrono::microseconds;
//! UTC, in DuckDB's resolution.
using TimePoint = std::chrono::sys_time<Duration>;

//! For comparing with times from outside. Schedules ask a Clock, which tests can set.
inline TimePoint RealNow() {
    return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

} // namespace stoker
