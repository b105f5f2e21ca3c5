#pragma once

#include "catalog/views/schedule.hpp"
#include "parser/ast/refresh.hpp"

namespace stoker {

//! Checks the calendar's rules. Gives nothing for ON COMMIT. The result has no `randomize`.
std::optional<Schedule> AnalyzeSchedule(const ast::Trigger &trigger);

CalendarSpan ToCalendarSpan(const ast::TimeSpan &span);

} // namespace stoker
