#include "common/sql_text.hpp"

#include <algorithm>
#include <array>

namespace stoker {
namespace {

//! The words that DuckDB does not take as a bare table or column name, sorted.
constexpr auto RESERVED_WORDS = std::to_array<std::string_view>({"all",
                                                                 "analyse",
                                                                 "analyze",
                                                                 "and",
                                                                 "anti",
                                                                 "any",
                                                                 "array",
                                                                 "as",
                                                                 "asc",
                                                                 "asof",
                                                                 "asymmetric",
                                                                 "at",
                                                                 "authorization",
                                                                 "binary",
                                                                 "both",
                                                                 "by",
                                                                 "case",
                                                                 "cast",
                                                                 "check",
                                                                 "collate",
                                                                 "collation",
                                                                 "column",
                                                                 "columns",
                                                                 "concurrently",
                                                                 "constraint",
                                                                 "create",
                                                                 "cross",
                                                                 "default",
                                                                 "deferrable",
                                                                 "desc",
                                                                 "describe",
                                                                 "distinct",
                                                                 "do",
                                                                 "else",
                                                                 "end",
                                                                 "except",
                                                                 "false",
                                                                 "fetch",
                                                                 "for",
                                                                 "foreign",
                                                                 "freeze",
                                                                 "from",
                                                                 "full",
                                                                 "generated",
                                                                 "glob",
                                                                 "group",
                                                                 "having",
                                                                 "ilike",
                                                                 "in",
                                                                 "initially",
                                                                 "inner",
                                                                 "intersect",
                                                                 "into",
                                                                 "is",
                                                                 "isnull",
                                                                 "join",
                                                                 "lambda",
                                                                 "lateral",
                                                                 "leading",
                                                                 "left",
                                                                 "like",
                                                                 "limit",
                                                                 "map",
                                                                 "natural",
                                                                 "not",
                                                                 "notnull",
                                                                 "null",
                                                                 "offset",
                                                                 "on",
                                                                 "only",
                                                                 "or",
                                                                 "order",
                                                                 "outer",
                                                                 "overlaps",
                                                                 "pivot",
                                                                 "pivot_longer",
                                                                 "pivot_wider",
                                                                 "placing",
                                                                 "positional",
                                                                 "primary",
                                                                 "qualify",
                                                                 "references",
                                                                 "returning",
                                                                 "right",
                                                                 "select",
                                                                 "semi",
                                                                 "show",
                                                                 "similar",
                                                                 "some",
                                                                 "struct",
                                                                 "summarize",
                                                                 "symmetric",
                                                                 "table",
                                                                 "tablesample",
                                                                 "then",
                                                                 "to",
                                                                 "trailing",
                                                                 "true",
                                                                 "try_cast",
                                                                 "union",
                                                                 "unique",
                                                                 "unpack",
                                                                 "unpivot",
                                                                 "using",
                                                                 "variadic",
                                                                 "verbose",
                                                                 "when",
                                                                 "where",
                                                                 "window",
                                                                 "with"});

char FoldLetter(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::string Enclose(std::string_view text, char quote) {
    std::string quoted(1, quote);
    for (const char letter : text) {
        quoted.append(letter == quote ? 2 : 1, letter);
    }
    return quoted + quote;
}

} // namespace

std::string FoldCase(std::string_view name) {
    std::string folded(name);
    std::ranges::transform(folded, folded.begin(), FoldLetter);
    return folded;
}

bool EqualsIgnoringCase(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, FoldLetter, FoldLetter);
}

bool ContinuesCharacter(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

size_t CountCharacters(std::string_view text) {
    return text.size() - static_cast<size_t>(std::ranges::count_if(text, ContinuesCharacter));
}

std::string QuoteName(std::string_view name) {
    return Enclose(name, '"');
}

std::string QuoteNameIfNeeded(std::string_view name) {
    const auto folded = FoldCase(name);
    const bool plain = !folded.empty() && folded.front() > '9' &&
                       folded.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos &&
                       !std::ranges::binary_search(RESERVED_WORDS, folded);
    return plain ? std::string(name) : QuoteName(name);
}

std::string QuoteString(std::string_view text) {
    return Enclose(text, '\'');
}

} // namespace stoker
