#include "tools/shell/error_report.hpp"

#include "executor/host/errors.hpp"
#include "parser/scanner.hpp"
#include "tools/shell/credentials.hpp"
#include "tools/shell/terminal.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <charconv>

namespace stoker::shell {
namespace {

//! Both DuckDB's errors and ours end with `LINE n...: text`, and a caret on the line below.
constexpr std::string_view EXCERPT_START = "\n\nLINE ";
//! Hiding shorter strings would garble the message.
constexpr size_t MIN_HIDDEN_BYTES = 4;

//! Renumbers the excerpt of a statement that starts at `first_line`, and returns the line that it shows.
size_t RenumberExcerpt(std::string &message, size_t first_line) {
    const size_t excerpt = message.rfind(EXCERPT_START);
    if (excerpt == std::string::npos) {
        return first_line;
    }
    const size_t number_offset = excerpt + EXCERPT_START.size();
    size_t line = 0;
    const auto [number_end, failure] = std::from_chars(&message[number_offset], message.data() + message.size(), line);
    const size_t caret_line = message.find('\n', number_offset);
    if (failure != std::errc() || line == 0 || caret_line == std::string::npos) {
        return first_line;
    }
    const auto old_digits = static_cast<size_t>(number_end - &message[number_offset]);
    line += first_line - 1;
    const auto digits = fmt::format("{:{}}", line, old_digits);
    message.insert(caret_line + 1, digits.size() - old_digits, ' ');
    message.replace(number_offset, old_digits, digits);
    return line;
}

//! A message can repeat any of the statement's strings, as in `syntax error at or near`.
void HideStrings(std::string &message, const std::string &sql) {
    bool has_strings = false;
    Scanner scanner(sql);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        // DuckDB takes a secret's value, or a database's address, in double quotes too.
        if (token.kind == TokenKind::STRING || token.kind == TokenKind::QUOTED_NAME ||
            token.kind == TokenKind::UNCLOSED) {
            has_strings = true;
            const auto content = token.text.substr(1, token.text.size() - (token.kind == TokenKind::UNCLOSED ? 1 : 2));
            if (content.size() >= MIN_HIDDEN_BYTES) {
                boost::replace_all(message, content, "***");
            }
        }
    }
    if (has_strings) {
        // This drops the excerpt, and finds a password in a part of a string.
        message = ErrorText(std::runtime_error(message));
    }
}

} // namespace

void ReportError(std::string message, const ScriptItem &item, const std::string &source) {
    std::string place;
    if (!source.empty()) {
        place = Styled(stderr, Style::BOLD, fmt::format("{}:{}: ", source, RenumberExcerpt(message, item.line)));
    }
    if (!item.is_command && MayHoldCredential(item.text)) {
        HideStrings(message, item.text);
    }
    message = Defanged(stderr, message);
    const size_t headline_end = std::min(message.find('\n'), message.size());
    PrintDiagnostic(fmt::format("{}{}{}\n", place, Styled(stderr, Style::FAILURE, message.substr(0, headline_end)),
                                message.substr(headline_end)));
}

} // namespace stoker::shell
