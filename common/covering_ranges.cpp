#include "common/covering_ranges.hpp"

#include <algorithm>

namespace stoker {

std::vector<Interval> CoveringRanges(const std::vector<Interval> &sorted, size_t max_count, uint64_t min_gap) {
    if (sorted.empty()) {
        return {};
    }
    const auto gap_before = [&](size_t i) {
        return static_cast<uint64_t>(sorted[i].first) - static_cast<uint64_t>(sorted[i - 1].last);
    };
    std::vector<size_t> starts;
    for (size_t i = 1; i < sorted.size(); i++) {
        if (gap_before(i) >= min_gap) {
            starts.push_back(i);
        }
    }
    std::ranges::stable_sort(starts, std::greater(), gap_before);
    starts.resize(std::min(starts.size(), max_count - 1));
    std::ranges::sort(starts);
    std::vector<Interval> ranges = {sorted.front()};
    for (const auto start : starts) {
        ranges.back().last = sorted[start - 1].last;
        ranges.push_back(sorted[start]);
    }
    ranges.back().last = sorted.back().last;
    return ranges;
}

} // namespace stoker
