#include "common/time_zone.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <algorithm>

namespace stoker {
namespace {

namespace chrono = std::chrono;

//! Null for UTC. The standard library reads the system's zones, and has its own copy for a system without any.
const chrono::time_zone *FindZone(const std::string &zone) {
    try {
        return zone == "UTC" ? nullptr : chrono::locate_zone(zone);
    } catch (const std::runtime_error &) {
        return nullptr;
    }
}

} // namespace

std::string ResolveZone(const std::string &typed) {
    if (typed.empty() || EqualsIgnoringCase(typed, "UTC")) {
        return "UTC";
    }
    const auto &database = chrono::get_tzdb();
    std::vector<std::string> names;
    names.reserve(database.zones.size() + database.links.size());
    for (const auto &zone : database.zones) {
        names.emplace_back(zone.name());
    }
    for (const auto &link : database.links) {
        names.emplace_back(link.name());
    }
    const auto found = std::ranges::find_if(names, [&](const auto &name) { return EqualsIgnoringCase(name, typed); });
    if (found == names.end()) {
        const auto hint = DidYouMean(typed, names);
        throw SqlError("no time zone is named \"{}\"{}", typed,
                       hint.empty() ? ". Use a name such as Europe/Berlin" : hint);
    }
    return *found;
}

ZoneStretch StretchAt(const std::string &zone, TimePoint time) {
    const auto *rules = FindZone(zone);
    if (!rules) {
        return {};
    }
    const auto second = chrono::floor<chrono::seconds>(time);
    const auto info = rules->get_info(second);
    const bool has_end = info.end > second && info.end < chrono::floor<chrono::seconds>(TimePoint::max());
    return {info.offset, has_end ? TimePoint(info.end) : TimePoint::max()};
}

TimePoint FirstTimeShowing(const std::string &zone, TimePoint reading) {
    const auto *rules = FindZone(zone);
    return rules ? rules->to_sys(chrono::local_time<Duration>(reading.time_since_epoch()), chrono::choose::earliest)
                 : reading;
}

} // namespace stoker
