#include "common/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <string_view>
#include <utility>
#include <vector>

namespace stoker {

std::string FormatSpan(int64_t months, Duration fixed) {
    using namespace std::chrono;
    std::vector<std::string> parts;
    const auto take = [&](auto &rest, auto length, std::string_view unit) {
        if (rest >= length) {
            parts.push_back(fmt::format("{} {}", rest / length, unit));
            rest %= length;
        }
    };
    take(months, 12, "YEAR");
    take(months, 1, "MONTH");
    if (fixed % weeks(1) == Duration::zero()) {
        take(fixed, weeks(1), "WEEK");
    }
    take(fixed, days(1), "DAY");
    take(fixed, hours(1), "HOUR");
    take(fixed, minutes(1), "MINUTE");
    take(fixed, seconds(1), "SECOND");
    take(fixed, milliseconds(1), "MILLISECOND");
    take(fixed, microseconds(1), "MICROSECOND");
    return parts.empty() ? "0 SECOND" : fmt::to_string(fmt::join(parts, " "));
}

std::string FormatSize(uint64_t size_bytes) {
    constexpr auto UNITS = std::to_array<std::pair<std::string_view, uint64_t>>({
        {"PiB", 1ULL << 50U},
        {"PB", 1'000'000'000'000'000},
        {"TiB", 1ULL << 40U},
        {"TB", 1'000'000'000'000},
        {"GiB", 1ULL << 30U},
        {"GB", 1'000'000'000},
        {"MiB", 1ULL << 20U},
        {"MB", 1'000'000},
        {"KiB", 1ULL << 10U},
        {"KB", 1'000},
    });
    for (const auto &[unit, unit_bytes] : UNITS) {
        if (size_bytes > 0 && size_bytes % unit_bytes == 0) {
            return fmt::format("{} {}", size_bytes / unit_bytes, unit);
        }
    }
    return fmt::format("{} B", size_bytes);
}

} // namespace stoker
