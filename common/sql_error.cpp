#include "common/sql_error.hpp"

#include "common/sql_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace stoker {
namespace {

//! Of a long line, this many bytes are shown on each side of the caret.
constexpr size_t CONTEXT_BYTES = 80;
constexpr size_t MAX_SLIPS = 3;
constexpr size_t MAX_SUGGESTED_BYTES = 256;

size_t StartOfCharacter(std::string_view text, size_t offset) {
    while (offset > 0 && offset < text.size() && ContinuesCharacter(text[offset])) {
        offset--;
    }
    return offset;
}

//! Insertions, deletions, replacements and swaps of neighbours.
size_t CountSlips(std::string_view typed, std::string_view meant) {
    std::vector<size_t> older(meant.size() + 1);
    std::vector<size_t> previous(meant.size() + 1);
    std::vector<size_t> current(meant.size() + 1);
    std::iota(current.begin(), current.end(), size_t{0});
    for (size_t i = 1; i <= typed.size(); i++) {
        std::swap(older, previous);
        std::swap(previous, current);
        current[0] = i;
        for (size_t j = 1; j <= meant.size(); j++) {
            const size_t replaced = previous[j - 1] + (typed[i - 1] == meant[j - 1] ? 0 : 1);
            current[j] = std::min({previous[j] + 1, current[j - 1] + 1, replaced});
            if (i > 1 && j > 1 && typed[i - 1] == meant[j - 2] && typed[i - 2] == meant[j - 1]) {
                current[j] = std::min(current[j], older[j - 2] + 1);
            }
        }
    }
    return current.back();
}

} // namespace

std::string SqlError::Render(std::string_view script, size_t statement_offset) const {
    if (!span) {
        return what();
    }
    const size_t begin = std::min(statement_offset + span->begin, script.size());
    const auto before = script.substr(0, begin);
    const size_t line_begin = before.rfind('\n') + 1;
    const size_t line_end = std::min(script.find_first_of("\r\n", begin), script.size());
    const size_t shown_begin = StartOfCharacter(script, begin - std::min(begin - line_begin, CONTEXT_BYTES));
    const size_t shown_end = StartOfCharacter(script, std::min(line_end, begin + CONTEXT_BYTES));
    const size_t end = std::clamp(statement_offset + span->end, begin, std::max(begin, shown_end));

    std::string shown(script.substr(shown_begin, shown_end - shown_begin));
    std::ranges::replace(shown, '\t', ' ');
    const auto label =
        fmt::format("LINE {}, COLUMN {}: {}", std::ranges::count(before, '\n') + 1,
                    CountCharacters(before.substr(line_begin)) + 1, shown_begin > line_begin ? "..." : "");
    const std::string indent(label.size() + CountCharacters(before.substr(shown_begin)), ' ');
    const std::string carets(std::max<size_t>(1, CountCharacters(script.substr(begin, end - begin))), '^');
    return fmt::format("{}\n\n{}{}{}\n{}{}", what(), label, shown, shown_end < line_end ? "..." : "", indent, carets);
}

std::optional<std::string> ClosestMatch(std::string_view typed, const std::vector<std::string> &candidates) {
    if (typed.size() > MAX_SUGGESTED_BYTES) {
        return std::nullopt;
    }
    const auto folded = FoldCase(typed);
    size_t fewest = std::min(MAX_SLIPS, (typed.size() + 1) / 3) + 1;
    std::optional<std::string> closest;
    for (const auto &candidate : candidates) {
        if (std::max(candidate.size(), typed.size()) - std::min(candidate.size(), typed.size()) >= fewest) {
            continue;
        }
        if (const size_t slips = CountSlips(folded, FoldCase(candidate)); slips < fewest) {
            fewest = slips;
            closest = candidate;
        }
    }
    return closest;
}

std::string DidYouMean(std::string_view typed, const std::vector<std::string> &candidates) {
    const auto closest = ClosestMatch(typed, candidates);
    return closest ? fmt::format(". Did you mean \"{}\"?", *closest) : "";
}

std::string ListSome(const std::vector<std::string> &names) {
    constexpr size_t MAX_NAMED = 10;
    const auto rest = names.size() > MAX_NAMED ? fmt::format(" and {} more", names.size() - MAX_NAMED) : "";
    return fmt::format("{}{}", fmt::join(names | std::views::take(MAX_NAMED), ", "), rest);
}

} // namespace stoker
