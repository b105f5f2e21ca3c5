#include "catalog/pools/peak_hours.hpp"

#include "common/sql_error.hpp"
#include "common/time_zone.hpp"

#include <algorithm>
#include <sstream>

namespace stoker {

namespace {

namespace chrono = std::chrono;

constexpr chrono::minutes DAY = chrono::days(1);

std::optional<chrono::minutes> ReadTimeOfDay(std::istream &input) {
    int hours = -1;
    int minutes = -1;
    char colon = 0;
    input >> hours >> colon >> minutes;
    if (!input || colon != ':' || hours < 0 || hours > 24 || minutes < 0 || minutes > (hours == 24 ? 0 : 59)) {
        return std::nullopt;
    }
    return (chrono::hours(hours) + chrono::minutes(minutes)) % DAY;
}

} // namespace

PeakHours PeakHours::Parse(std::string_view text) {
    std::istringstream input{std::string(text)};
    input.imbue(std::locale::classic());
    char dash = 0;
    std::string zone;
    std::string rest;
    const auto start = ReadTimeOfDay(input);
    input >> dash;
    const auto end = ReadTimeOfDay(input);
    input >> zone >> rest;
    if (!start || dash != '-' || !end || !rest.empty()) {
        throw SqlError("PEAK_HOURS must look like '09:00-18:00 Europe/Berlin'");
    }
    if (*start == *end) {
        throw SqlError("PEAK_HOURS must not start and end at the same time. For the whole day, set MAX_CONCURRENCY");
    }
    return {*start, *end, ResolveZone(zone)};
}

std::string PeakHours::ToString() const {
    return fmt::format("{:02}:{:02}-{:02}:{:02} {}", start.count() / 60, start.count() % 60, end.count() / 60,
                       end.count() % 60, zone);
}

PeakHours::Phase PeakHours::PhaseAt(TimePoint time) const {
    const auto [offset, offset_end] = StretchAt(zone, time);
    const auto since_start = ((time.time_since_epoch() + offset - start) % DAY + DAY) % DAY;
    const auto length = (end - start + DAY) % DAY;
    const bool is_peak = since_start < length;
    const TimePoint boundary = time - since_start + (is_peak ? length : DAY);
    // When the wall clock is moved it can skip the boundary, or come to it again.
    return {is_peak, std::min(offset_end, boundary)};
}

} // namespace stoker
