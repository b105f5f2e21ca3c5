#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace stoker {

//! The memory that one pool's tasks took lately, by their target.
class MemoryPeaks {
public:
    void Note(const std::string &target, uint64_t peak_bytes) {
        if (recent.size() >= MAX_TARGETS && !recent.contains(target)) {
            recent.clear();
        }
        auto &peaks = recent[target];
        if (peaks.size() == RUNS_KEPT) {
            peaks.erase(peaks.begin());
        }
        peaks.push_back(peak_bytes);
    }

    //! Nothing for a target that has not run.
    [[nodiscard]] std::optional<uint64_t> Expected(const std::string &target) const {
        const auto found = recent.find(target);
        return found == recent.end() ? std::nullopt : std::optional(std::ranges::max(found->second));
    }

private:
    static constexpr size_t RUNS_KEPT = 4;
    static constexpr size_t MAX_TARGETS = 100'000;

    std::unordered_map<std::string, std::vector<uint64_t>> recent;
};

} // namespace stoker
