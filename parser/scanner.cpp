#include "parser/scanner.hpp"

#include "common/sql_text.hpp"
#include "parser/escapes.hpp"

#include <algorithm>

namespace stoker {
namespace {

constexpr size_t NEVER = std::string_view::npos;

char At(std::string_view text, size_t offset) {
    return offset < text.size() ? text[offset] : '\0';
}

bool IsDigit(char byte) {
    return byte >= '0' && byte <= '9';
}

bool IsAscii(char byte) {
    return static_cast<unsigned char>(byte) < 0x80;
}

bool IsLetter(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' || !IsAscii(byte);
}

//! The length of the space at `offset`, or 0. The wide ones are those that DuckDB strips, the byte order mark included.
size_t SpaceLength(std::string_view text, size_t offset) {
    const char first = At(text, offset);
    if (IsAscii(first)) {
        return first == ' ' || first == '\n' || first == '\t' || first == '\r' || first == '\f' ? 1 : 0;
    }
    if (text.substr(offset, 2) == "\u00A0") {
        return 2;
    }
    const auto wide = text.substr(offset, 3);
    const bool is_space = (wide >= "\u2000" && wide <= "\u200B") || wide == "\u202F" || wide == "\u205F" ||
                          wide == "\u2060" || wide == "\u3000" || wide == "\uFEFF";
    return is_space ? 3 : 0;
}

// Each EndOf function gives the offset after the token that starts at `offset`, or NEVER if it is not closed.

size_t EndOfWord(std::string_view text, size_t offset, bool with_dollars) {
    for (; offset < text.size(); offset++) {
        const char byte = text[offset];
        const bool goes_on = IsLetter(byte) || IsDigit(byte) || (with_dollars && byte == '$');
        if (!goes_on || (!IsAscii(byte) && SpaceLength(text, offset) > 0)) {
            break;
        }
    }
    return offset;
}

size_t EndOfDigits(std::string_view text, size_t offset) {
    while (IsDigit(At(text, offset))) {
        offset += At(text, offset + 1) == '_' && IsDigit(At(text, offset + 2)) ? 2 : 1;
    }
    return offset;
}

size_t EndOfNumber(std::string_view text, size_t offset) {
    offset = EndOfDigits(text, offset);
    if (At(text, offset) == '.' && At(text, offset + 1) != '.') {
        offset = EndOfDigits(text, offset + 1);
    }
    if (At(text, offset) == 'e' || At(text, offset) == 'E') {
        const size_t exponent = offset + (At(text, offset + 1) == '+' || At(text, offset + 1) == '-' ? 2 : 1);
        if (IsDigit(At(text, exponent))) {
            return EndOfDigits(text, exponent);
        }
    }
    return offset;
}

size_t EndOfLine(std::string_view text, size_t offset) {
    while (offset < text.size() && text[offset] != '\n' && text[offset] != '\r') {
        offset++;
    }
    return offset;
}

size_t EndOfBlockComment(std::string_view text, size_t offset) {
    size_t depth = 0;
    while (offset + 1 < text.size()) {
        if (text[offset] == '/' && text[offset + 1] == '*') {
            depth++;
            offset += 2;
        } else if (text[offset] == '*' && text[offset + 1] == '/') {
            offset += 2;
            if (--depth == 0) {
                return offset;
            }
        } else {
            offset++;
        }
    }
    return NEVER;
}

size_t EndOfQuotes(std::string_view text, size_t offset, bool with_escapes) {
    const char quote = text[offset];
    for (offset++; offset < text.size(); offset++) {
        if (text[offset] == quote && At(text, offset + 1) != quote) {
            return offset + 1;
        }
        if (text[offset] == quote || (with_escapes && text[offset] == '\\')) {
            offset++;
        }
    }
    return NEVER;
}

//! In SQL a string goes on if the next one starts on a later line. Gives that one's opening quote.
size_t FindContinuation(std::string_view text, size_t offset) {
    bool is_later_line = false;
    while (offset < text.size()) {
        if (const size_t length = SpaceLength(text, offset); length > 0) {
            is_later_line = is_later_line || text[offset] == '\n' || text[offset] == '\r';
            offset += length;
        } else if (text[offset] == '-' && At(text, offset + 1) == '-') {
            offset = EndOfLine(text, offset);
        } else {
            break;
        }
    }
    return is_later_line && At(text, offset) == '\'' ? offset : NEVER;
}

size_t EndOfString(std::string_view text, size_t offset, bool with_escapes) {
    size_t end = NEVER;
    for (; offset != NEVER; offset = FindContinuation(text, end)) {
        end = EndOfQuotes(text, offset, with_escapes);
    }
    return end;
}

//! The `$tag$` at `offset`, or nothing, as for the parameters `$1` and `$name`.
std::string_view DollarQuoteAt(std::string_view text, size_t offset) {
    const size_t end = IsDigit(At(text, offset + 1)) ? NEVER : EndOfWord(text, offset + 1, false);
    return At(text, end) == '$' ? text.substr(offset, end + 1 - offset) : std::string_view();
}

size_t EndOfDollarQuotes(std::string_view text, size_t offset, std::string_view quote) {
    const size_t closing = text.find(quote, offset + quote.size());
    return closing == NEVER ? NEVER : closing + quote.size();
}

std::pair<TokenKind, size_t> KindAndEnd(std::string_view text, size_t offset) {
    const char first = text[offset];
    const char second = At(text, offset + 1);
    if ((first == 'e' || first == 'E') && second == '\'') {
        return {TokenKind::STRING, EndOfString(text, offset + 1, true)};
    }
    if (IsLetter(first)) {
        return {TokenKind::WORD, EndOfWord(text, offset, true)};
    }
    if (IsDigit(first) || (first == '.' && IsDigit(second))) {
        return {TokenKind::NUMBER, EndOfNumber(text, offset)};
    }
    if (first == '\'') {
        return {TokenKind::STRING, EndOfString(text, offset, false)};
    }
    if (first == '"' || first == '`') {
        return {TokenKind::QUOTED_NAME, EndOfQuotes(text, offset, false)};
    }
    if (first == '-' && second == '-') {
        return {TokenKind::COMMENT, EndOfLine(text, offset)};
    }
    if (first == '/' && second == '*') {
        return {TokenKind::COMMENT, EndOfBlockComment(text, offset)};
    }
    if (const auto quote = first == '$' ? DollarQuoteAt(text, offset) : std::string_view(); !quote.empty()) {
        return {TokenKind::STRING, EndOfDollarQuotes(text, offset, quote)};
    }
    return {TokenKind::SYMBOL, offset + 1};
}

} // namespace

bool Token::Is(std::string_view word) const {
    return kind == TokenKind::WORD && text.size() == word.size() && EqualsIgnoringCase(text, word);
}

bool Token::IsAnyOf(std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(words, [&](std::string_view word) { return Is(word); });
}

std::string Token::Unquoted() const {
    if (kind != TokenKind::STRING && kind != TokenKind::QUOTED_NAME) {
        return std::string(text);
    }
    if (text.front() == '$') {
        const size_t quote_length = DollarQuoteAt(text, 0).size();
        return std::string(text.substr(quote_length, text.size() - 2 * quote_length));
    }
    const bool with_escapes = IsLetter(text.front());
    std::string unquoted;
    for (size_t begin = with_escapes ? 1 : 0; begin != NEVER;) {
        const size_t end = EndOfQuotes(text, begin, with_escapes);
        unquoted += Unescape(text.substr(begin, end - begin), with_escapes);
        begin = FindContinuation(text, end);
    }
    if (with_escapes && FindInvalidCharacter(unquoted)) {
        throw SqlError(Span(), "this string's escapes give a zero byte or invalid UTF-8");
    }
    return unquoted;
}

Token Scanner::Next() {
    auto token = NextOrComment();
    while (token.kind == TokenKind::COMMENT) {
        token = NextOrComment();
    }
    return token;
}

Token Scanner::NextOrComment() {
    while (const size_t length = SpaceLength(text, offset)) {
        offset += length;
    }
    if (offset >= text.size()) {
        return {TokenKind::END, {}, text.size()};
    }
    const auto [kind, end] = KindAndEnd(text, offset);
    const Token token{end == NEVER ? TokenKind::UNCLOSED : kind, text.substr(offset, end - offset), offset};
    offset = token.End();
    return token;
}

std::string ReplaceBackquotes(std::string_view sql) {
    if (sql.find('`') == NEVER) {
        return std::string(sql);
    }
    std::string replaced;
    size_t copied = 0;
    Scanner scanner(sql);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (token.kind == TokenKind::QUOTED_NAME && token.text.front() == '`') {
            replaced += sql.substr(copied, token.offset - copied);
            // Two names that touch would read as one.
            replaced += replaced.ends_with('"') ? " " : "";
            replaced += QuoteName(token.Unquoted());
            replaced += At(sql, token.End()) == '"' ? " " : "";
            copied = token.End();
        }
    }
    return replaced.append(sql.substr(copied));
}

} // namespace stoker
