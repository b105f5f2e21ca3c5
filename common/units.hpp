#pragma once

#include "common/time.hpp"

#include <cstdint>
#include <string>

namespace stoker {

// Both are exact, so what they print reads back as the same value.

//! `1 YEAR 2 MONTH`, `1 HOUR 30 MINUTE`, `0 SECOND`.
std::string FormatSpan(int64_t months, Duration fixed);
//! `10 GiB`, `40 GB`, `1234 B`.
std::string FormatSize(uint64_t size_bytes);

} // namespace stoker
