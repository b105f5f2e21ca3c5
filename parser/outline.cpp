#include "parser/outline.hpp"

#include <algorithm>

namespace stoker {
namespace {

constexpr size_t MAX_KEYWORD_LENGTH = 16;

bool MayBeKeyword(std::string_view word) {
    return word.size() <= MAX_KEYWORD_LENGTH && std::ranges::all_of(word, [](char letter) {
               return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
           });
}

std::string_view Shape(const Token &token) {
    switch (token.kind) {
    case TokenKind::WORD:
        return MayBeKeyword(token.text) ? token.text : "_";
    case TokenKind::QUOTED_NAME:
        return R"("")";
    case TokenKind::STRING:
        return "''";
    case TokenKind::NUMBER:
        return "0";
    case TokenKind::SYMBOL:
        return token.text;
    default:
        return "?";
    }
}

} // namespace

Outline::Outline(std::string_view source, size_t max_tokens) : source(source) {
    Scanner scanner(source);
    size_t depth = 0;
    for (auto token = scanner.Next(); token.kind != TokenKind::END && !token.Is(';'); token = scanner.Next()) {
        if (is_cut) {
            auto &rest = tokens.back();
            rest.text = source.substr(rest.offset, token.End() - rest.offset);
            continue;
        }
        if (const int change = DepthChange(token); change > 0 || depth > 0) {
            depth += static_cast<size_t>(change);
        }
        is_cut = tokens.size() == max_tokens || depth > MAX_DEPTH;
        tokens.push_back(token);
        text.append(is_cut ? "..." : Shape(token)).append(" ");
    }
    tokens.push_back({TokenKind::END, {}, tokens.empty() ? 0 : tokens.back().End()});
}

int DepthChange(const Token &token) {
    if (token.Is('(') || token.Is('[') || token.Is('{')) {
        return 1;
    }
    return token.Is(')') || token.Is(']') || token.Is('}') ? -1 : 0;
}

} // namespace stoker
