#include "executor/host/credentials.hpp"

#include "common/sql_text.hpp"
#include "executor/host/errors.hpp"
#include "parser/scanner.hpp"

#include <utility>

namespace stoker {
namespace {

//! The two further endings are not looked for inside a string, where they could as well be partitions in a path.
bool IsCredentialName(const Token &token) {
    const auto name = FoldCase(token.Unquoted());
    return NamesCredential(name) || name.ends_with("key_value") || name.ends_with("authorization");
}

//! `name 'text'`, `name := 'text'`, `name => 'text'` or `name: 'text'`. A bare `=` is a comparison.
bool IsGivenText(Scanner rest) {
    std::string between;
    auto token = rest.Next();
    for (; token.kind == TokenKind::SYMBOL && between.size() < 2; token = rest.Next()) {
        between += token.text;
    }
    return token.kind == TokenKind::STRING && (between.empty() || between == ":=" || between == "=>" || between == ":");
}

} // namespace

std::string WithoutCredentials(const std::string &sql) {
    // Outside a string or a comment, `password = x` is a comparison.
    std::string clean;
    size_t copied = 0;
    bool awaits_value = false;
    Scanner scanner(sql);
    for (auto token = scanner.NextOrComment(); token.kind != TokenKind::END; token = scanner.NextOrComment()) {
        const bool is_value = token.kind == TokenKind::STRING && std::exchange(awaits_value, false);
        awaits_value =
            awaits_value || (token.kind != TokenKind::COMMENT && IsCredentialName(token) && IsGivenText(scanner));
        if (token.kind != TokenKind::STRING && token.kind != TokenKind::COMMENT &&
            token.kind != TokenKind::QUOTED_NAME) {
            continue;
        }
        const auto text = token.Unquoted();
        if (const auto hidden = is_value ? "***" : HideCredentials(text); hidden != text) {
            clean.append(sql, copied, token.offset - copied);
            clean.append(token.kind == TokenKind::COMMENT ? " " : QuoteString(hidden));
            copied = token.End();
        }
    }
    return clean.append(sql, copied);
}

bool HoldsCredential(const std::string &sql) {
    Scanner scanner(sql);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (token.Is("add_parquet_key")) {
            return true;
        }
    }
    return WithoutCredentials(sql) != sql;
}

} // namespace stoker
