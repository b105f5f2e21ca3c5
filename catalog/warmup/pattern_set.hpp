#pragma once

#include "catalog/warmup/table_pattern.hpp"

#include <array>
#include <functional>
#include <map>
#include <set>
#include <vector>

namespace stoker {

//! Patterns, sorted and without repeats. Each is filed under its rarest literal end, so that a name is tried against
//! the few that could match it and not against all.
class PatternSet {
public:
    explicit PatternSet(std::vector<TablePattern> unsorted);

    [[nodiscard]] const std::vector<TablePattern> &Patterns() const { return patterns; }
    //! The names are folded.
    [[nodiscard]] bool Matches(std::string_view lake, std::string_view schema, std::string_view table) const;
    //! Whether a member other than `pattern` itself covers it. Adds the work done to `steps`.
    [[nodiscard]] bool Covers(const TablePattern &pattern, uint64_t &steps) const;

private:
    //! The prefix and then the suffix of the lake, schema and table parts.
    static constexpr size_t END_COUNT = 6;
    using Ends = std::array<std::string_view, END_COUNT>;

    struct Shelf {
        std::map<std::string, std::vector<size_t>, std::less<>> patterns_by_end;
        std::set<size_t> end_lengths;
    };

    static Ends EndsOf(const TablePattern &pattern);
    bool AnyCandidate(const Ends &ends, const std::function<bool(const TablePattern &)> &accepts) const;

    std::vector<TablePattern> patterns;
    std::array<Shelf, END_COUNT> shelves;
};

} // namespace stoker
