#pragma once

#include <cstdint>
#include <vector>

namespace stoker {

//! Both ends are included.
struct Interval {
    bool operator==(const Interval &) const = default;

    int64_t first = 0;
    int64_t last = 0;
};

//! At most `max_count` intervals that cover the sorted ones, and leave out the widest gaps between them.
//! No gap narrower than `min_gap` is left out.
std::vector<Interval> CoveringRanges(const std::vector<Interval> &sorted, std::size_t max_count, uint64_t min_gap);

} // namespace stoker
