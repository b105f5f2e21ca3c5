#pragma once

#include "common/time.hpp"

#include <cstdint>
#include <string>

namespace stoker {

//! A length of time in which months keep their varying length.
struct CalendarSpan {
    [[nodiscard]] bool IsZero() const { return months == 0 && seconds == 0; }
    //! Its least and greatest length, wherever in the calendar it starts.
    [[nodiscard]] std::chrono::seconds Shortest() const;
    [[nodiscard]] std::chrono::seconds Longest() const;
    //! Adds months, then seconds. A day that the month lacks overflows: January 31 plus one month is in March.
    [[nodiscard]] TimePoint AddTo(TimePoint time) const;
    //! `1 HOUR 30 MINUTE`
    [[nodiscard]] std::string ToSql() const;
    bool operator==(const CalendarSpan &) const = default;

    int64_t months = 0;
    int64_t seconds = 0;
};

//! When a view is due, on ClickHouse's calendar. All pure.
//! The analyzer ensures that the period is positive and that the offset is shorter.
struct Schedule {
    enum class Kind { EVERY, AFTER };

    //! EVERY: the first slot later than `last`, the slot last served. AFTER: `last`, a refresh's end, plus the period.
    //! A slot that the wall clock skips comes as it jumps. One that it repeats comes twice only if the period is an
    //! hour or less, since such a view would otherwise pause for longer than its period.
    [[nodiscard]] TimePoint Next(TimePoint last) const;
    //! When to start for `slot`: up to half of `randomize` earlier or later. The same seed and slot give the same
    //! answer in every process, so pass something that identifies the view.
    [[nodiscard]] TimePoint Randomized(TimePoint slot, uint64_t seed) const;
    //! `EVERY 1 DAY OFFSET 2 HOUR RANDOMIZE FOR 10 MINUTE`
    [[nodiscard]] std::string ToSql() const;
    bool operator==(const Schedule &) const = default;

    Kind kind = Kind::EVERY;
    CalendarSpan period;
    CalendarSpan offset;
    CalendarSpan randomize;
    //! Whose wall clock the slots of EVERY are on.
    std::string zone = "UTC";
};

class JsonFields;
void MapJson(JsonFields &fields, CalendarSpan &span);
void MapJson(JsonFields &fields, Schedule &schedule);

} // namespace stoker
