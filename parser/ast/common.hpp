#pragma once

#include "common/sql_error.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

//! Statements as they were typed. Nothing here is resolved, and only the syntax has been checked.
namespace stoker::ast {

//! Where a node was typed. All positions are equal, so that nodes compare by what they say.
struct Position : SourceSpan {
    Position() = default;
    Position(SourceSpan span) : SourceSpan(span) {}
    bool operator==(const Position &) const { return true; }
};

//! Without its quotes, in the case that it was typed in. Never empty.
struct Name {
    std::string text;
    Position span;
    bool operator==(const Name &) const = default;
};

//! One to three parts. Whether the first of two is a database or a schema is for DuckDB to say.
struct QualifiedName {
    std::vector<std::string> parts;
    Position span;
    bool operator==(const QualifiedName &) const = default;
};

//! A number, a word, a string without its quotes, or a quantity such as `1 HOUR`. `analyzer/options.hpp` gives it a
//! type.
struct Value {
    std::string text;
    Position span;
    bool operator==(const Value &) const = default;
};

struct Option {
    Name name;
    Value value;
    bool operator==(const Option &) const = default;
};

//! SQL that is left to DuckDB. Backquoted names have become double-quoted ones. It begins and ends with a token, never
//! with a comment, holds no `;` and closes its brackets, so it can be put inside a larger statement.
struct SqlText {
    std::string text;
    Position span;
    bool operator==(const SqlText &) const = default;
};

//! Months are kept apart because they have no fixed length. Neither part is negative or above 1,000 years.
struct TimeSpan {
    int64_t months = 0;
    Duration fixed{0};
    Position span;
    bool operator==(const TimeSpan &) const = default;
};

enum class CreateMode { PLAIN, OR_REPLACE, IF_NOT_EXISTS };

} // namespace stoker::ast
