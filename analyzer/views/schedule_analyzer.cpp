#include "analyzer/views/schedule_analyzer.hpp"

#include "common/overloaded.hpp"
#include "common/time_zone.hpp"

namespace stoker {

namespace {

std::optional<Schedule> AnalyzeEvery(const ast::Every &every) {
    Schedule schedule{.kind = Schedule::Kind::EVERY, .period = ToCalendarSpan(every.period)};
    if (schedule.period.IsZero()) {
        throw SqlError(every.period.span, "EVERY needs a period of at least 1 SECOND");
    }
    if (schedule.period.months > 0 && schedule.period.seconds > 0) {
        throw SqlError(every.period.span, "EVERY cannot mix months or years with shorter units, because months vary "
                                          "in length. To shift the time within each period, use OFFSET");
    }
    if (every.offset) {
        schedule.offset = ToCalendarSpan(*every.offset);
        if (schedule.offset.Longest() >= schedule.period.Shortest()) {
            const bool has_months = schedule.period.months > 0 || schedule.offset.months > 0;
            throw SqlError(every.offset->span, "OFFSET must be shorter than the period, {}{}", schedule.period.ToSql(),
                           has_months ? ", whether a month has 28 days or 31" : "");
        }
    }
    try {
        schedule.zone = ResolveZone(every.zone ? every.zone->text : "");
    } catch (SqlError &error) {
        error.span = every.zone->span;
        throw;
    }
    return schedule;
}

std::optional<Schedule> AnalyzeAfter(const ast::After &after) {
    Schedule schedule{.kind = Schedule::Kind::AFTER, .period = ToCalendarSpan(after.delay)};
    if (schedule.period.IsZero()) {
        throw SqlError(after.delay.span, "AFTER needs at least 1 SECOND, or the view would never come to rest. "
                                         "To follow changes as they happen, use ON COMMIT");
    }
    return schedule;
}

} // namespace

std::optional<Schedule> AnalyzeSchedule(const ast::Trigger &trigger) {
    return std::visit(Overloaded{[](const ast::Every &every) { return AnalyzeEvery(every); },
                                 [](const ast::After &after) { return AnalyzeAfter(after); },
                                 [](const ast::OnCommit &) { return std::optional<Schedule>(); },
                                 [](const ast::Manual &) { return std::optional<Schedule>(); }},
                      trigger);
}

CalendarSpan ToCalendarSpan(const ast::TimeSpan &span) {
    return {span.months, std::chrono::floor<std::chrono::seconds>(span.fixed).count()};
}

} // namespace stoker
