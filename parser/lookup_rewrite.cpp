#include "parser/lookup_rewrite.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "parser/scanner.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace stoker {
namespace {

constexpr const char *EXAMPLE = "JOIN table FOR SYSTEM_TIME AS OF proctime() AS alias ON ...";

bool MentionsSystemTime(std::string_view text) {
    constexpr std::string_view WORD = "system_time";
    constexpr size_t UNDERSCORE = WORD.find('_');
    for (auto at = text.find('_', UNDERSCORE); at != std::string_view::npos; at = text.find('_', at + 1)) {
        if (EqualsIgnoringCase(text.substr(at - UNDERSCORE, WORD.size()), WORD)) {
            return true;
        }
    }
    return false;
}

//! Moves past the clause's four words, if they come next.
bool SkipForSystemTime(Scanner &scanner) {
    auto ahead = scanner;
    if (!(ahead.Next().Is("FOR") && ahead.Next().Is("SYSTEM_TIME") && ahead.Next().Is("AS") && ahead.Next().Is("OF"))) {
        return false;
    }
    scanner = ahead;
    return true;
}

//! The names and values of `/*+ OPTIONS('name' = 'value', ...) */`, in turn.
std::vector<std::string> ReadHint(std::string_view statement, const Token &comment) {
    Scanner scanner(statement.substr(0, comment.End() - 2), comment.offset + 3);
    const auto require = [](const Token &token, bool is_expected) {
        if (!is_expected) {
            throw SqlError(token.Span(), "a lookup join's hint must read /*+ OPTIONS('name' = 'value', ...) */");
        }
    };
    const auto expect = [&](char text) {
        const auto token = scanner.Next();
        require(token, token.Is(text));
    };
    std::vector<std::string> result;
    const auto read_text = [&] {
        const auto token = scanner.Next();
        require(token, token.kind == TokenKind::STRING || token.kind == TokenKind::NUMBER || token.IsName());
        result.push_back(token.Unquoted());
    };
    const auto name = scanner.Next();
    require(name, name.IsName() && EqualsIgnoringCase(name.Unquoted(), "OPTIONS"));
    expect('(');
    Token separator;
    do {
        read_text();
        expect('=');
        read_text();
        separator = scanner.Next();
    } while (separator.Is(','));
    require(separator, separator.Is(')'));
    require(scanner.Peek(), scanner.Peek().kind == TokenKind::END);
    return result;
}

//! What stands between JOIN and the alias or condition.
struct LookupTable {
    SourceSpan span;
    std::vector<std::string> name;
    std::vector<std::string> hint;
    std::string time;
    //! The alias to add. Empty if one follows.
    std::string alias;
};

//! Reads `a.b.c`, and moves `end` past it.
std::vector<std::string> ReadName(Scanner &scanner, size_t &end) {
    std::vector<std::string> parts;
    while (scanner.Peek().IsName()) {
        const auto part = scanner.Next();
        parts.push_back(part.Unquoted());
        end = part.End();
        if (!scanner.Peek().Is('.')) {
            return parts;
        }
        scanner.Next();
    }
    return {};
}

//! Only the binder can tell whether a column is processing time.
void ReadTime(std::string_view statement, Scanner &scanner, LookupTable &table) {
    const auto first = scanner.Peek();
    auto &end = table.span.end = first.End();
    const auto name = ReadName(scanner, end);
    bool is_valid = !name.empty() && !first.IsAnyOf({"AS", "ON", "USING"});
    if (is_valid && scanner.Peek().Is('(')) {
        scanner.Next();
        const auto close = scanner.Next();
        end = close.End();
        is_valid = close.Is(')') && name.size() == 1 &&
                   (EqualsIgnoringCase(name[0], "proctime") || EqualsIgnoringCase(name[0], "now"));
    }
    const auto next = scanner.Peek();
    const bool goes_on = next.kind == TokenKind::STRING || next.Is("AT") ||
                         (next.kind == TokenKind::SYMBOL && !next.Is(')') && !next.Is(',') && !next.Is(';'));
    if (!is_valid || goes_on) {
        throw SqlError(SourceSpan{first.offset, goes_on ? next.End() : end},
                       "a lookup join reads the table as it is now, so its time must be proctime(), now(), "
                       "current_timestamp or a column defined as one of them");
    }
    table.time = ReplaceBackquotes(statement.substr(first.offset, end - first.offset));
}

//! `scanner` stands after JOIN. It is moved only if a lookup table follows.
std::optional<LookupTable> ReadLookupTable(std::string_view statement, Scanner &scanner) {
    LookupTable table{.span = scanner.Peek().Span()};
    auto ahead = scanner;
    table.name = ReadName(ahead, table.span.end);
    if (table.name.empty()) {
        return std::nullopt;
    }
    if (!SkipForSystemTime(ahead)) {
        auto alias = ahead.Next();
        alias = alias.Is("AS") ? ahead.Next() : alias;
        if (!alias.IsName() || !SkipForSystemTime(ahead)) {
            return std::nullopt;
        }
        table.alias = alias.Unquoted();
    }
    ReadTime(statement, ahead, table);
    if (table.alias.empty() && ahead.Peek().IsAnyOf({"ON", "USING"})) {
        table.alias = table.name.back();
    }
    // A hint may stand anywhere from the name to the alias.
    for (Scanner comments(statement.substr(0, ahead.Peek().offset), table.span.begin);;) {
        const auto token = comments.NextOrComment();
        if (token.kind == TokenKind::END) {
            break;
        }
        if (token.kind == TokenKind::COMMENT && token.text.starts_with("/*+")) {
            std::ranges::move(ReadHint(statement, token), std::back_inserter(table.hint));
        }
    }
    scanner = ahead;
    return table;
}

//! DuckLake finds a lake's alias in a stored view only outside strings, so a qualified name stays an identifier. DuckDB
//! hands it over as its parts joined by dots, which the inner quoting keeps apart. It would take a bare name for a
//! column or a function such as `user` if it could, so the last part always has those quotes.
std::string TableArgument(std::vector<std::string> name) {
    if (name.size() == 1) {
        return QuoteString(QuoteNameIfNeeded(name.front()));
    }
    for (auto &part : name) {
        part = QuoteNameIfNeeded(&part == &name.back() ? QuoteName(part) : QuoteNameIfNeeded(part));
    }
    return fmt::to_string(fmt::join(name, "."));
}

std::string Call(const LookupTable &table) {
    auto call = fmt::format(" {}({}, {}", LOOKUP_FUNCTION, TableArgument(table.name), QuoteString(table.time));
    for (const auto &text : table.hint) {
        call += ", " + QuoteString(text);
    }
    return call + (table.alias.empty() ? ")" : ") AS " + QuoteName(table.alias) + " ");
}

} // namespace

std::optional<std::string> RewriteLookupJoins(std::string_view statement) {
    if (!MentionsSystemTime(statement)) {
        return std::nullopt;
    }
    std::string result;
    size_t copied = 0;
    Scanner scanner(statement);
    Token join_kind;
    for (auto token = scanner.Peek(); token.kind != TokenKind::END; token = scanner.Peek()) {
        if (SkipForSystemTime(scanner)) {
            throw SqlError(token.Span(), "FOR SYSTEM_TIME AS OF must follow the name of a joined table: {}", EXAMPLE);
        }
        scanner.Next();
        if (const auto table = token.Is("JOIN") ? ReadLookupTable(statement, scanner) : std::nullopt) {
            if (join_kind.IsAnyOf({"RIGHT", "FULL", "CROSS", "SEMI", "ANTI", "ASOF", "POSITIONAL"})) {
                throw SqlError(join_kind.Span(), "a lookup join must be an inner or a left join");
            }
            result += statement.substr(copied, token.End() - copied);
            result += Call(*table);
            copied = table->span.end;
        }
        if (!token.Is("OUTER") && !(join_kind.Is("ASOF") && token.IsAnyOf({"LEFT", "INNER"}))) {
            join_kind = token;
        }
    }
    if (copied == 0) {
        return std::nullopt;
    }
    return ReplaceBackquotes(result.append(statement.substr(copied)));
}

} // namespace stoker
