#include "executor/source/model/timeline.hpp"

#include <algorithm>
#include <ranges>

namespace stoker {

void Timeline::Add(int64_t number, TimePoint time) {
    marks.emplace_back(number, marks.empty() ? time : std::max(time, marks.back().second));
    if (marks.size() <= MAX_MARKS) {
        return;
    }
    // Merging a run into the one before it makes its changes look that much older.
    const auto error_of_merging = [&](size_t later) {
        const auto end = marks[later + 1].second;
        const auto gap = marks[later].second - marks[later - 1].second;
        return static_cast<double>((gap + (end - marks[later].second) / 2).count()) /
               static_cast<double>((marks.back().second - marks[later].second).count() + 1);
    };
    const auto merged = std::ranges::min(std::views::iota(size_t{1}, marks.size() - 1), {}, error_of_merging);
    marks[merged - 1].first = marks[merged].first;
    marks.erase(marks.begin() + static_cast<std::ptrdiff_t>(merged));
}

std::optional<TimePoint> Timeline::FirstAfter(int64_t number) const {
    const auto found = std::ranges::find_if(marks, [&](const auto &mark) { return mark.first > number; });
    return found == marks.end() ? std::nullopt : std::optional(found->second);
}

std::optional<TimePoint> Earlier(std::optional<TimePoint> left, std::optional<TimePoint> right) {
    return left && (!right || *left < *right) ? left : right;
}

} // namespace stoker
