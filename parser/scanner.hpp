#pragma once

#include "common/sql_error.hpp"

#include <initializer_list>
#include <string>
#include <string_view>

namespace stoker {

enum class TokenKind {
    //! A keyword or a bare name.
    WORD,
    //! In double quotes or backquotes.
    QUOTED_NAME,
    //! `'text'`, `E'text'` or `$tag$text$tag$`.
    STRING,
    NUMBER,
    //! Any other single character.
    SYMBOL,
    //! `-- ...` or `/* ... */`, hints included.
    COMMENT,
    //! A string, quoted name or comment that is never closed. It runs to the end of the text.
    UNCLOSED,
    END,
};

struct Token {
    TokenKind kind = TokenKind::END;
    //! As typed, and a view into the scanned text.
    std::string_view text;
    size_t offset = 0;

    [[nodiscard]] size_t End() const { return offset + text.size(); }
    [[nodiscard]] SourceSpan Span() const { return {offset, End()}; }
    //! Whether this is the bare word `word`, in any case.
    [[nodiscard]] bool Is(std::string_view word) const;
    [[nodiscard]] bool Is(char symbol) const { return kind == TokenKind::SYMBOL && text.front() == symbol; }
    [[nodiscard]] bool IsAnyOf(std::initializer_list<std::string_view> words) const;
    [[nodiscard]] bool IsName() const { return kind == TokenKind::WORD || kind == TokenKind::QUOTED_NAME; }
    //! A name or string without its quotes and escapes; anything else as typed. Throws SqlError for a bad escape.
    [[nodiscard]] std::string Unquoted() const;
};

//! Cuts text into tokens where DuckDB does, and knows backquoted names besides. It takes any bytes, allocates nothing
//! and never throws. Copy it to look ahead.
class Scanner {
public:
    explicit Scanner(std::string_view text, size_t offset = 0) : text(text), offset(offset) {}

    //! Skips spaces and comments. At the end it keeps returning END.
    Token Next();
    //! Skips only spaces.
    Token NextOrComment();
    [[nodiscard]] Token Peek() const { return Scanner(*this).Next(); }

private:
    std::string_view text;
    size_t offset;
};

//! The same SQL, with each backquoted name in double quotes.
std::string ReplaceBackquotes(std::string_view sql);

} // namespace stoker
