#include "parser/reader.hpp"

#include "common/sql_text.hpp"

namespace stoker {
namespace {

constexpr size_t MAX_NAME_PARTS = 3;

std::string NameOf(const Token &token) {
    auto name = token.Unquoted();
    if (name.empty()) {
        throw SqlError(token.Span(), "a name cannot be empty");
    }
    return name;
}

//! A stray bracket would change the meaning of a statement that the text is put into.
void CheckBrackets(Scanner scanner) {
    int64_t depth = 0;
    Token outermost;
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (depth == 0) {
            outermost = token;
        }
        depth += DepthChange(token);
        if (depth < 0) {
            throw SqlError(token.Span(), "this bracket closes nothing");
        }
    }
    if (depth > 0) {
        throw SqlError(outermost.Span(), "this bracket is never closed");
    }
}

} // namespace

const Token &Reader::TokenOf(const antlr4::Token *token) const {
    return outline.Tokens()[token->getTokenIndex()];
}

std::span<const Token> Reader::TokensOf(antlr4::tree::ParseTree *node) const {
    const auto interval = node->getSourceInterval();
    return std::span(outline.Tokens()).subspan(static_cast<size_t>(interval.a), interval.length());
}

SourceSpan Reader::SpanOf(antlr4::tree::ParseTree *node) const {
    const auto tokens = TokensOf(node);
    return {tokens.front().offset, tokens.back().End()};
}

std::array<Token, 3> Reader::LastTokens(SourceSpan span) const {
    std::array<Token, 3> last;
    auto scanner = Scan(span);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        last = {last[1], last[2], token};
    }
    return last;
}

std::optional<std::string> Reader::TakeComment(SourceSpan &span) const {
    const auto [before, word, text] = LastTokens(span);
    if (before.kind == TokenKind::END || !word.Is("COMMENT") || text.kind != TokenKind::STRING) {
        return std::nullopt;
    }
    span.end = before.End();
    return text.Unquoted();
}

Scanner Reader::Scan(SourceSpan span) const {
    return Scanner(outline.Source().substr(0, span.end), span.begin);
}

ast::Name Reader::ReadName(antlr4::tree::ParseTree *node) const {
    ast::Name name{.span = SpanOf(node)};
    for (const auto &token : TokensOf(node)) {
        name.text += NameOf(token);
    }
    return name;
}

ast::QualifiedName Reader::ReadName(Grammar::QualifiedNameContext *node) const {
    ast::QualifiedName name{.span = SpanOf(node)};
    for (const auto &token : TokensOf(node)) {
        if (token.IsName()) {
            name.parts.push_back(NameOf(token));
        }
    }
    if (name.parts.size() > MAX_NAME_PARTS) {
        throw SqlError(name.span, "a name has at most three parts: database.schema.name");
    }
    return name;
}

ast::Value Reader::ReadValue(antlr4::tree::ParseTree *node) const {
    auto tokens = TokensOf(node);
    if (tokens.size() > 1 && tokens.front().Is("INTERVAL")) {
        tokens = tokens.subspan(1);
    }
    ast::Value value{.span = SpanOf(node)};
    for (const auto &token : tokens) {
        auto text = token.Unquoted();
        if (token.kind == TokenKind::NUMBER) {
            std::erase(text, '_');
        }
        value.text += token.Is('-') || &token == &tokens.back() ? text : text + " ";
    }
    return value;
}

std::vector<ast::Option> Reader::ReadOptions(const std::vector<Grammar::OptionContext *> &nodes) const {
    std::vector<ast::Option> options;
    options.reserve(nodes.size());
    for (auto *node : nodes) {
        options.push_back({ReadName(node->optionName()), ReadValue(node->value())});
    }
    return options;
}

std::vector<ast::Option> Reader::ReadOptions(Grammar::OptionListContext *node) const {
    return node ? ReadOptions(node->option()) : std::vector<ast::Option>();
}

ast::SqlText Reader::ReadSql(SourceSpan span) const {
    CheckBrackets(Scan(span));
    return {ReplaceBackquotes(outline.Source().substr(span.begin, span.end - span.begin)), span};
}

ast::CreateMode Reader::ReadMode(Grammar::OrReplaceContext *or_replace,
                                 Grammar::IfNotExistsContext *if_not_exists) const {
    if (or_replace && if_not_exists) {
        throw SqlError(SpanOf(if_not_exists), "OR REPLACE and IF NOT EXISTS contradict each other. Keep one");
    }
    if (or_replace) {
        return ast::CreateMode::OR_REPLACE;
    }
    return if_not_exists ? ast::CreateMode::IF_NOT_EXISTS : ast::CreateMode::PLAIN;
}

void SeenClauses::Add(const Token &first_word) {
    if (!words.insert(FoldCase(first_word.text)).second) {
        throw SqlError(first_word.Span(), "this clause is given twice. Remove one");
    }
}

} // namespace stoker
