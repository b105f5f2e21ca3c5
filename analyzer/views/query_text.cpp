#include "analyzer/views/query_text.hpp"

#include "common/sql_text.hpp"
#include "parser/scanner.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace stoker {

std::string NormalizedSql(std::string_view sql, const std::vector<std::string> &databases) {
    std::string normalized;
    Scanner scanner(sql);
    Token previous;
    for (auto token = scanner.NextOrComment(); token.kind != TokenKind::END; token = scanner.NextOrComment()) {
        if (token.kind == TokenKind::COMMENT && !token.text.starts_with("/*+")) {
            continue;
        }
        const auto names_it = [&](const std::string &alias) { return EqualsIgnoringCase(alias, token.Unquoted()); };
        const bool is_alias = token.IsName() && scanner.Peek().Is('.') && std::ranges::any_of(databases, names_it);
        // The scanner cuts an operator into its characters, and `a <- b` is not `a < -b`.
        const auto is_operator = [](const Token &part) {
            return part.kind == TokenKind::SYMBOL && part.text.find_first_of("()[]{},.;") == std::string_view::npos;
        };
        const bool is_joined = is_operator(token) && is_operator(previous) && previous.End() == token.offset;
        normalized.append(is_joined ? "" : " ").append(is_alias ? "?" : token.text);
        previous = token;
    }
    return normalized;
}

std::string NormalizedQuery(const ViewDefinition &view, const std::vector<std::string> &databases) {
    auto text = NormalizedSql(view.query.text, databases);
    for (const auto &column : view.query.columns) {
        text += fmt::format("\n{}{}", QuoteName(column.name), NormalizedSql(column.type));
    }
    for (const auto &key : view.query.order_by) {
        text += "\nORDER BY" + NormalizedSql(key);
    }
    return text;
}

} // namespace stoker
