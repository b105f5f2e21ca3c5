#include "catalog/views/schedule.hpp"

#include "common/json.hpp"
#include "common/sql_text.hpp"
#include "common/time_zone.hpp"
#include "common/units.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <stdexcept>

namespace stoker {

namespace {

namespace chrono = std::chrono;

constexpr chrono::year_month FIRST_MONTH = chrono::year(1970) / chrono::January;
//! A Monday, so that weeks start on Mondays.
constexpr chrono::sys_days FIRST_DAY = chrono::year(1969) / chrono::December / 29;

int64_t FloorDivide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

int64_t MonthNumber(TimePoint time) {
    const chrono::year_month_day date(chrono::floor<chrono::days>(time));
    return (date.year() / date.month() - FIRST_MONTH).count();
}

TimePoint MonthStart(int64_t number) {
    return chrono::sys_days((FIRST_MONTH + chrono::months(number)) / 1);
}

//! Periods lie end to end on a grid and are numbered along it. Each holds one slot, at its start plus the offset.
int64_t PeriodNumber(const CalendarSpan &period, TimePoint time) {
    if (period.months > 0) {
        return FloorDivide(MonthNumber(time), period.months);
    }
    return FloorDivide(chrono::floor<chrono::seconds>(time - FIRST_DAY).count(), period.seconds);
}

TimePoint SlotOf(const Schedule &schedule, int64_t number) {
    const auto &period = schedule.period;
    return schedule.offset.AddTo(period.months > 0 ? MonthStart(number * period.months)
                                                   : FIRST_DAY + chrono::seconds(number * period.seconds));
}

//! Both are readings of the wall clock.
TimePoint SlotAfter(const Schedule &schedule, TimePoint reading) {
    const auto number = PeriodNumber(schedule.period, reading);
    return SlotOf(schedule, SlotOf(schedule, number) <= reading ? number + 1 : number);
}

TimePoint NextFirstShowing(const Schedule &schedule, TimePoint last) {
    auto slot = SlotAfter(schedule, last + StretchAt(schedule.zone, last).offset);
    while (FirstTimeShowing(schedule.zone, slot) <= last) {
        slot = SlotAfter(schedule, slot);
    }
    return FirstTimeShowing(schedule.zone, slot);
}

TimePoint NextShowing(const Schedule &schedule, TimePoint last) {
    const auto stretch = StretchAt(schedule.zone, last);
    const auto slot = SlotAfter(schedule, last + stretch.offset);
    if (slot - stretch.offset < stretch.end) {
        return slot - stretch.offset;
    }
    const auto new_offset = StretchAt(schedule.zone, stretch.end).offset;
    const auto first_reading = stretch.end + new_offset;
    return slot < first_reading ? stretch.end : SlotAfter(schedule, first_reading - Duration(1)) - new_offset;
}

} // namespace

chrono::seconds CalendarSpan::Shortest() const {
    return chrono::days(months / 12 * 365 + months % 12 * 28) + chrono::seconds(seconds);
}

chrono::seconds CalendarSpan::Longest() const {
    return chrono::days(months / 12 * 366 + months % 12 * 31) + chrono::seconds(seconds);
}

TimePoint CalendarSpan::AddTo(TimePoint time) const {
    const auto month = MonthNumber(time);
    return MonthStart(month + months) + (time - MonthStart(month)) + chrono::seconds(seconds);
}

std::string CalendarSpan::ToSql() const {
    return FormatSpan(months, chrono::seconds(seconds));
}

TimePoint Schedule::Next(TimePoint last) const {
    if (kind == Kind::AFTER) {
        return period.AddTo(last);
    }
    return period.Longest() <= chrono::hours(1) ? NextShowing(*this, last) : NextFirstShowing(*this, last);
}

TimePoint Schedule::Randomized(TimePoint slot, uint64_t seed) const {
    const auto spread = chrono::milliseconds(randomize.Shortest());
    const auto ticks = slot.time_since_epoch().count();
    const auto draw = XXH3_64bits_withSeed(&ticks, sizeof(ticks), seed) % static_cast<uint64_t>(spread.count() + 1);
    return slot + chrono::milliseconds(draw) - spread / 2;
}

std::string Schedule::ToSql() const {
    auto sql = fmt::format("{} {}", kind == Kind::EVERY ? "EVERY" : "AFTER", period.ToSql());
    if (!offset.IsZero()) {
        sql += " OFFSET " + offset.ToSql();
    }
    if (zone != "UTC") {
        sql += " TIME ZONE " + QuoteString(zone);
    }
    if (!randomize.IsZero()) {
        sql += " RANDOMIZE FOR " + randomize.ToSql();
    }
    return sql;
}

void MapJson(JsonFields &fields, CalendarSpan &span) {
    fields.Required("months", span.months);
    fields.Required("seconds", span.seconds);
}

void MapJson(JsonFields &fields, Schedule &schedule) {
    auto every = schedule.kind == Schedule::Kind::EVERY ? std::optional(schedule.period) : std::nullopt;
    fields("every", every);
    if (!every) {
        fields.Required("after", schedule.period);
    }
    if (fields.IsReading()) {
        schedule.kind = every ? Schedule::Kind::EVERY : Schedule::Kind::AFTER;
        schedule.period = every.value_or(schedule.period);
    }
    fields("offset", schedule.offset);
    fields("randomize", schedule.randomize);
    fields("zone", schedule.zone);
}

} // namespace stoker
