#include "executor/host/statement_text.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_catalogs.hpp"

#include <algorithm>

namespace stoker {

namespace {

constexpr auto NOWHERE = std::string::npos;

bool IsInWord(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '_';
}

} // namespace

StatementText::StatementText(std::string_view text) : folded(FoldCase(text)) {}

bool StatementText::OnlyReads() const {
    constexpr std::array<std::string_view, 7> READING = {"select",    "from",   "show", "describe",
                                                         "summarize", "values", "table"};
    constexpr std::array<std::string_view, 4> WRITING = {"insert", "update", "delete", "merge"};
    const auto first = FirstWord();
    const bool is_query = first == "with" ? std::ranges::none_of(WRITING, [&](auto word) { return Mentions(word); })
                                          : std::ranges::count(READING, first) > 0;
    return is_query && std::ranges::none_of(LAKE_WRITING_CALLS, [&](auto function) { return Calls(function); }) &&
           !MaintainsLake();
}

bool StatementText::MayEdit() const {
    constexpr std::array<std::string_view, 7> EDITING = {"update", "delete", "merge",  "truncate",
                                                         "alter",  "drop",   "replace"};
    return FirstWord() == "execute" ||
           (!OnlyReads() && std::ranges::any_of(EDITING, [&](auto word) { return Mentions(word); }));
}

bool StatementText::AddsRows() const {
    return FirstWord() == "insert" || FirstWord() == "copy";
}

bool StatementText::MaintainsLake() const {
    return std::ranges::any_of(LAKE_MAINTENANCE, [&](auto function) { return Calls(function); });
}

bool StatementText::Mentions(std::string_view name) const {
    const auto word = FoldCase(name);
    for (auto at = folded.find(word); at != NOWHERE; at = folded.find(word, at + 1)) {
        if ((at == 0 || !IsInWord(folded[at - 1])) && !IsInWord(folded[at + word.size()])) {
            return true;
        }
    }
    return false;
}

bool StatementText::Calls(std::string_view function) const {
    for (auto at = folded.find(function); at != NOWHERE; at = folded.find(function, at + 1)) {
        const auto next = folded.find_first_not_of("\" \t\r\n", at + function.size());
        if (next != NOWHERE && folded[next] == '(') {
            return true;
        }
    }
    return false;
}

std::string_view StatementText::FirstWord() const {
    for (std::string_view rest = folded; !rest.empty();) {
        if (IsInWord(rest.front())) {
            return rest.substr(0, std::ranges::find_if_not(rest, IsInWord) - rest.begin());
        }
        const auto last = rest.starts_with("--") ? rest.find('\n') : rest.starts_with("/*") ? rest.find("*/") : 0;
        rest.remove_prefix(last == NOWHERE ? rest.size() : last + 1);
    }
    return {};
}

} // namespace stoker
