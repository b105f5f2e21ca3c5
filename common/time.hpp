#pragma once

#include <chrono>

namespace stoker {

using Duration = std::chrono::microseconds;
//! UTC, in DuckDB's resolution.
using TimePoint = std::chrono::sys_time<Duration>;

} // namespace stoker
