#pragma once

#include "common/time.hpp"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace stoker {

//! Says since when a reader has been behind, given the number of the last change that it saw. Its size is bounded:
//! older changes are merged with their neighbours, so an answer may be too early, the more so the older it is.
struct Timeline {
    static constexpr size_t MAX_MARKS = 16;

    //! The numbers must not fall.
    void Add(int64_t number, TimePoint time);
    //! Nothing if there has been no later change.
    [[nodiscard]] std::optional<TimePoint> FirstAfter(int64_t number) const;

    //! For each run of changes, the number of its last and the time of its first.
    std::vector<std::pair<int64_t, TimePoint>> marks;
};

//! Nothing stands for a time that has not come.
std::optional<TimePoint> Earlier(std::optional<TimePoint> left, std::optional<TimePoint> right);

//! When a table first changed after some version of it.
struct FirstChange {
    //! Nothing if it has not, or if that cannot be told.
    std::optional<TimePoint> time;
    bool is_known = true;
};

} // namespace stoker
