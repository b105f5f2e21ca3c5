#include "catalog/warmup/pattern_set.hpp"

#include <algorithm>

namespace stoker {

PatternSet::PatternSet(std::vector<TablePattern> unsorted) {
    std::map<std::string, TablePattern> by_text;
    for (auto &pattern : unsorted) {
        std::string text = pattern.ToString();
        by_text.emplace(std::move(text), std::move(pattern));
    }
    for (auto &[text, pattern] : by_text) {
        patterns.push_back(std::move(pattern));
    }

    std::array<std::map<std::string_view, size_t>, END_COUNT> sharers;
    for (const auto &pattern : patterns) {
        const Ends ends = EndsOf(pattern);
        for (size_t end = 0; end < END_COUNT; end++) {
            sharers[end][ends[end]]++;
        }
    }
    for (size_t index = 0; index < patterns.size(); index++) {
        const Ends ends = EndsOf(patterns[index]);
        const auto cost = [&](size_t end) { return std::pair(ends[end].empty(), sharers[end][ends[end]]); };
        size_t rarest = 0;
        for (size_t end = 1; end < END_COUNT; end++) {
            rarest = cost(end) <= cost(rarest) ? end : rarest;
        }
        shelves[rarest].patterns_by_end[std::string(ends[rarest])].push_back(index);
        shelves[rarest].end_lengths.insert(ends[rarest].size());
    }
}

bool PatternSet::Matches(std::string_view lake, std::string_view schema, std::string_view table) const {
    return AnyCandidate({lake, lake, schema, schema, table, table}, [&](const TablePattern &candidate) {
        return candidate.table.Matches(table) && candidate.schema.Matches(schema) && candidate.lake.Matches(lake);
    });
}

bool PatternSet::Covers(const TablePattern &pattern, uint64_t &steps) const {
    return AnyCandidate(EndsOf(pattern), [&](const TablePattern &candidate) {
        return &candidate != &pattern && candidate.Covers(pattern, steps);
    });
}

PatternSet::Ends PatternSet::EndsOf(const TablePattern &pattern) {
    return {pattern.lake.Prefix(),   pattern.lake.Suffix(),  pattern.schema.Prefix(),
            pattern.schema.Suffix(), pattern.table.Prefix(), pattern.table.Suffix()};
}

bool PatternSet::AnyCandidate(const Ends &ends, const std::function<bool(const TablePattern &)> &accepts) const {
    for (size_t end = 0; end < END_COUNT; end++) {
        const std::string_view text = ends[end];
        const bool is_prefix = end % 2 == 0;
        for (const size_t length : shelves[end].end_lengths) {
            if (length > text.size()) {
                break;
            }
            const auto &shelf = shelves[end].patterns_by_end;
            const auto found = shelf.find(text.substr(is_prefix ? 0 : text.size() - length, length));
            if (found != shelf.end() &&
                std::ranges::any_of(found->second, [&](size_t index) { return accepts(patterns[index]); })) {
                return true;
            }
        }
    }
    return false;
}

} // namespace stoker
