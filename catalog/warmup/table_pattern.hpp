#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace stoker {

//! One part of a pattern, in lower case. `*` is any run of characters and `?` is one.
class Glob {
public:
    //! Normalizes each run of wildcards to its `?`s and then at most one `*`.
    static Glob WithWildcards(std::string_view text);
    static Glob Literal(std::string_view text);

    //! `name` is folded. Takes time proportional to the product of the two lengths at most.
    [[nodiscard]] bool Matches(std::string_view name) const;
    //! True only if this matches every name that `other` does. A partial order. Adds the work done to `steps`.
    [[nodiscard]] bool Covers(const Glob &other, uint64_t &steps) const;

    [[nodiscard]] bool IsLiteral() const { return literal; }
    //! What every match starts with, and ends with.
    [[nodiscard]] std::string_view Prefix() const;
    [[nodiscard]] std::string_view Suffix() const;
    //! In double quotes if it would not read back otherwise.
    [[nodiscard]] std::string ToString() const;

private:
    bool Consumes(std::string_view subject, bool subject_is_literal, uint64_t &steps) const;

    std::string text;
    bool literal = true;
};

//! `[lake.]schema.table`.
struct TablePattern {
    static constexpr size_t MAX_CHARACTERS = 1024;

    //! Throws a SqlError with no position.
    static TablePattern Parse(std::string_view text);

    [[nodiscard]] bool Covers(const TablePattern &other, uint64_t &steps) const;
    //! Canonical: a lake part of `*` is left out.
    [[nodiscard]] std::string ToString() const;

    Glob lake;
    Glob schema;
    Glob table;
};

} // namespace stoker
