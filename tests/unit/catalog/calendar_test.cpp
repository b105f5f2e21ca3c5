#include "catalog/pools/peak_hours.hpp"
#include "catalog/views/schedule.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <random>
#include <set>

namespace stoker {

namespace {

namespace chrono = std::chrono;
using namespace std::chrono_literals;

constexpr TimePoint Utc(chrono::year_month_day date, Duration time = {}) {
    return chrono::sys_days(date) + time;
}

//! Follows the phases from boundary to boundary, as the scheduler does.
Duration PeakTimeIn(const PeakHours &hours, TimePoint from, Duration length) {
    Duration total{0};
    for (auto time = from; time < from + length;) {
        const auto phase = hours.PhaseAt(time);
        REQUIRE(phase.until > time);
        total += phase.is_peak ? std::min(phase.until, from + length) - time : Duration(0);
        time = phase.until;
    }
    return total;
}

} // namespace

TEST_CASE("Peak hours include their start and not their end, over midnight too") {
    const auto night = PeakHours::Parse("22:00-06:00 europe/berlin");
    CHECK(night.ToString() == "22:00-06:00 Europe/Berlin");
    const auto start = Utc(2026y / 1 / 15, 21h);
    const auto end = Utc(2026y / 1 / 16, 5h);
    CHECK_FALSE(night.PhaseAt(start - 1us).is_peak);
    CHECK(night.PhaseAt(start - 1us).until == start);
    CHECK(night.PhaseAt(start).is_peak);
    CHECK(night.PhaseAt(start).until == end);
    CHECK_FALSE(night.PhaseAt(end).is_peak);
}

TEST_CASE("Peak hours follow the wall clock through daylight-saving changes") {
    // Berlin skips 02:00-03:00 in the first of these nights, and repeats it in the second.
    const auto spring = Utc(2026y / 3 / 28, 12h);
    const auto autumn = Utc(2026y / 10 / 24, 12h);
    const auto night = PeakHours::Parse("22:00-06:00 Europe/Berlin");
    CHECK(PeakTimeIn(night, spring, 24h) == 7h);
    CHECK(PeakTimeIn(night, autumn, 24h) == 9h);
    const auto inside = PeakHours::Parse("02:15-02:45 Europe/Berlin");
    CHECK(PeakTimeIn(inside, spring, 24h) == 0h);
    CHECK(PeakTimeIn(inside, autumn, 24h) == 1h);
}

TEST_CASE("Peak hours agree with the local time at each quarter hour of a year") {
    // Lord Howe moves its clocks by half an hour, and Santiago at midnight.
    const std::string text = GENERATE("09:00-18:00 Europe/Berlin", "23:30-02:15 Australia/Lord_Howe",
                                      "18:00-24:00 America/Santiago", "00:00-00:15 Asia/Kathmandu");
    CAPTURE(text);
    const auto hours = PeakHours::Parse(text);
    const auto *zone = chrono::locate_zone(hours.zone);
    PeakHours::Phase phase;
    int mistakes = 0;
    for (auto time = Utc(2026y / 1 / 1); time < Utc(2027y / 1 / 1); time += 15min) {
        if (time >= phase.until) {
            phase = hours.PhaseAt(time);
        }
        const auto local = zone->to_local(time).time_since_epoch() % 24h;
        const bool is_peak = hours.start < hours.end ? local >= hours.start && local < hours.end
                                                     : local >= hours.start || local < hours.end;
        mistakes += phase.is_peak == is_peak ? 0 : 1;
    }
    CHECK(mistakes == 0);
}

TEST_CASE("The next slot is later than any time, and is the first such slot") {
    const auto schedule = GENERATE(Schedule{.period = {.seconds = 25'200}, .offset = {.seconds = 90}},
                                   Schedule{.period = {.months = 5}, .offset = {.months = 1, .seconds = 86'400}});
    CAPTURE(schedule.ToSql());
    std::mt19937_64 random(1);
    for (int round = 0; round < 1000; round++) {
        const auto time = Utc(1900y / 1 / 1) + Duration(random() % Duration(chrono::years(300)).count());
        const auto next = schedule.Next(time);
        REQUIRE(time < next);
        REQUIRE(schedule.Next(next - 1us) == next);
        REQUIRE(schedule.Next(next) > next);
    }
}

TEST_CASE("RANDOMIZE FOR spreads views over half its span either way") {
    const Schedule schedule{.period = {.seconds = 86'400}, .randomize = {.seconds = 3600}};
    const auto slot = Utc(2026y / 1 / 1);
    std::set<Duration> shifts;
    for (uint64_t view = 0; view < 200; view++) {
        shifts.insert(schedule.Randomized(slot, view) - slot);
    }
    CHECK(shifts.size() > 190);
    CHECK((*shifts.begin() >= -30min && *shifts.begin() < -25min));
    CHECK((*shifts.rbegin() <= 30min && *shifts.rbegin() > 25min));
    CHECK(schedule.Randomized(slot + 24h, 0) - 24h != schedule.Randomized(slot, 0));
}

} // namespace stoker
