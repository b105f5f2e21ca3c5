#include "parser/syntax_error.hpp"

#include "parser/escapes.hpp"
#include "parser/other_dialects.hpp"
#include "parser/parser.hpp"
#include "parser/script.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace stoker {
namespace {

//! Enough for `EXPLAIN ALTER TABLE a.b.c MODIFY REFRESH`.
constexpr size_t LEADING_TOKENS = 12;
constexpr int MAX_LEADING_SLIPS = 2;

std::string ListChoices(const Expectation &expected) {
    auto choices = expected.keywords;
    choices.insert(choices.end(), expected.others.begin(), expected.others.end());
    if (choices.size() < 2) {
        return choices.empty() ? "something else" : choices.front();
    }
    return fmt::format("{} or {}", fmt::join(std::span(choices).first(choices.size() - 1), ", "), choices.back());
}

std::optional<std::string> FindMeantKeyword(const Token &token, const Expectation &expected) {
    if (token.Is("WARMUP") && std::ranges::count(expected.keywords, "WARM") > 0) {
        return "WARM UP";
    }
    return token.kind == TokenKind::WORD ? ClosestMatch(token.text, expected.keywords) : std::nullopt;
}

//! For the two statements that look like queries, and allow less than one.
std::string_view AdviseOnQuery(std::span<const Token> before) {
    const auto has = [&](std::string_view word) {
        return std::ranges::any_of(before, [&](const Token &token) { return token.Is(word); });
    };
    if (before.size() > 3 && before[0].Is("WARM") && before[2].Is("SELECT") && has("FROM")) {
        return ". WARM UP SELECT reads one table, so give each table its own statement";
    }
    if (before.size() > 3 && before[0].Is("SHOW") && before[1].Is("WARM") && has("WHERE")) {
        return ". To filter by anything but id or name, query system.warm_up_jobs";
    }
    return "";
}

SqlError Describe(const Outline &outline, const Expectation &expected) {
    const auto &tokens = outline.Tokens();
    const size_t index = expected.token_index;
    const auto &token = tokens[index];
    if (outline.IsRest(index)) {
        const SourceSpan here{token.offset, token.offset + 1};
        return index == Outline::MAX_TOKENS
                   ? SqlError(here, "a statement can have at most {} tokens outside its query", Outline::MAX_TOKENS)
                   : SqlError(here, "brackets can nest at most {} deep outside a query", Outline::MAX_DEPTH);
    }
    if (token.kind == TokenKind::END) {
        return {token.Span(), "syntax error at the end: expected {}", ListChoices(expected)};
    }
    if (auto advice = AdviseOnOtherDialect(outline.Source(), token.offset)) {
        return std::move(*advice);
    }
    if (index == 1 && tokens[0].Is("EXPLAIN") && (token.Is("ANALYZE") || token.Is('('))) {
        return {token.Span(), "EXPLAIN prints this statement's plan and runs nothing. Leave out {}",
                token.Is('(') ? "the options" : "ANALYZE"};
    }
    if (token.Is('?') || token.Is('$')) {
        return {token.Span(), "this statement takes no parameters. Write the value in its text"};
    }
    // In `a = 1 b = 2`, the grammar has taken `b` for the unit of 1.
    if (token.Is('=') && index >= 2 && tokens[index - 1].IsName() && tokens[index - 2].kind == TokenKind::NUMBER) {
        return {tokens[index - 1].Span(), "syntax error at \"{:.40}\": expected \",\" before it",
                tokens[index - 1].text};
    }
    if (const auto meant = FindMeantKeyword(token, expected)) {
        return {token.Span(), "syntax error at \"{}\". Did you mean \"{}\"?", token.text, *meant};
    }
    const auto first_line = token.text.substr(0, token.text.find_first_of("\r\n"));
    return {token.Span(), "syntax error at \"{:.40}\": expected {}{}", first_line, ListChoices(expected),
            AdviseOnQuery(std::span(tokens).first(index))};
}

} // namespace

void CheckText(std::string_view text) {
    if (text.size() > MAX_STATEMENT_BYTES) {
        throw SqlError(SourceSpan{}, "this statement has {} bytes, and the limit is {} MiB", text.size(),
                       MAX_STATEMENT_BYTES >> 20U);
    }
    if (const auto offset = FindInvalidCharacter(text)) {
        throw SqlError("byte {} of this statement is zero or is not valid UTF-8", *offset + 1);
    }
    Scanner scanner(text);
    bool has_ended = false;
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (token.kind == TokenKind::UNCLOSED) {
            const char first = token.text.front();
            const auto *noun = first == '"' || first == '`' ? "quoted name" : "string";
            throw SqlError(token.Span(), "this {} is never closed", first == '/' ? "comment" : noun);
        }
        if (has_ended && !token.Is(';')) {
            throw SqlError(token.Span(), "nothing can follow the \";\" here");
        }
        has_ended = token.Is(';');
    }
}

SqlError DescribeSyntaxError(const Outline &outline, Goal goal) {
    const auto expected = FindExpectation(outline, goal);
    return expected ? Describe(outline, *expected) : SqlError(outline.Tokens().front().Span(), "syntax error");
}

std::optional<SqlError> DiagnoseNearMiss(std::string_view text) {
    if (auto advice = AdviseOnOtherStatement(text)) {
        return advice;
    }
    std::optional<SqlError> first_slip;
    std::string mended(text);
    for (int slips = 0; slips < MAX_LEADING_SLIPS; slips++) {
        const Outline outline(mended, LEADING_TOKENS);
        const auto expected = FindExpectation(outline, Goal::STATEMENT);
        if (!expected || outline.IsRest(expected->token_index)) {
            break;
        }
        const auto &token = outline.Tokens()[expected->token_index];
        const auto meant = FindMeantKeyword(token, *expected);
        if (!meant) {
            break;
        }
        if (!first_slip) {
            first_slip = Describe(outline, *expected);
        }
        mended.replace(token.offset, token.text.size(), *meant);
        if (SplitScript(mended).front().is_ours) {
            return first_slip;
        }
    }
    return std::nullopt;
}

} // namespace stoker
