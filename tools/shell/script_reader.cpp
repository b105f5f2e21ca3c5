#include "tools/shell/script_reader.hpp"

#include "parser/scanner.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace stoker::shell {
namespace {

constexpr std::string_view BYTE_ORDER_MARK = "\xEF\xBB\xBF";
constexpr std::string_view BLANKS = " \t";
constexpr std::string_view CLOSING_CHARACTERS = "'\"`$/";

//! Takes in the indentation before `offset`, so that an error's column is the script's.
size_t IncludeIndentation(std::string_view text, size_t offset) {
    const size_t start = text.substr(0, offset).find_last_not_of(BLANKS) + 1;
    return start == 0 || text[start - 1] == '\n' ? start : offset;
}

} // namespace

std::vector<ScriptItem> ScriptReader::Feed(std::string_view line) {
    if (lines_read++ == 0 && line.starts_with(BYTE_ORDER_MARK)) {
        line.remove_prefix(BYTE_ORDER_MARK.size());
    }
    if (line.ends_with('\r')) {
        line.remove_suffix(1);
    }
    if (IsBetweenStatements()) {
        const auto text = line.substr(std::min(line.find_first_not_of(BLANKS), line.size()));
        if (text.starts_with('.')) {
            return {{.is_command = true, .text = std::string(text), .line = lines_read}};
        }
        if (text.starts_with('#')) {
            return {};
        }
    }
    const bool token_is_open = scanned < pending.size();
    pending.append(line).push_back('\n');
    // An open token is scanned from its start, so a long string would otherwise cost its length for each of its lines.
    if (token_is_open && line.find_first_of(CLOSING_CHARACTERS) == std::string_view::npos) {
        return {};
    }
    return Scan();
}

std::vector<ScriptItem> ScriptReader::Scan() {
    std::vector<ScriptItem> items;
    Scanner scanner(pending, scanned);
    scanned = pending.size();
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (token.kind == TokenKind::UNCLOSED) {
            scanned = token.offset;
            if (token.text.starts_with("/*")) {
                break;
            }
        }
        if (token.Is(';')) {
            if (const auto start = std::exchange(statement_offset, std::nullopt)) {
                items.push_back({.text = pending.substr(*start, token.End() - *start), .line = statement_line});
            }
        } else if (!statement_offset) {
            statement_offset = IncludeIndentation(pending, token.offset);
            statement_line = lines_read;
        }
    }
    if (!statement_offset && scanned == pending.size()) {
        pending.clear();
        scanned = 0;
    }
    return items;
}

std::optional<ScriptItem> ScriptReader::Finish() {
    if (pending.empty()) {
        return std::nullopt;
    }
    pending.pop_back();
    // With no statement, a comment was left open. DuckDB reports that.
    ScriptItem item{.text = pending.substr(statement_offset.value_or(scanned)), .line = statement_line};
    if (!statement_offset) {
        item.line = lines_read - static_cast<size_t>(std::ranges::count(item.text, '\n'));
    }
    pending.clear();
    scanned = 0;
    statement_offset.reset();
    return item;
}

std::vector<std::string> SplitCommand(const std::string &command) {
    std::istringstream input(command.substr(0, command.find_last_not_of(" \t;") + 1));
    std::vector<std::string> words;
    std::string word;
    while (input >> std::ws >> std::quoted(word, input.peek() == '\'' ? '\'' : '"')) {
        words.push_back(word);
    }
    return words;
}

} // namespace stoker::shell
