#pragma once

#include "parser/ast/statement.hpp"
#include "parser/outline.hpp"

#include <StokerParser.h>

#include <array>
#include <set>
#include <span>

namespace stoker {

using Grammar = grammar::StokerParser;

//! Reads the parts that all statements share from ANTLR's tree. Their text comes from the outline's tokens.
class Reader {
public:
    explicit Reader(const Outline &outline) : outline(outline) {}

    [[nodiscard]] const Token &TokenOf(const antlr4::Token *token) const;
    [[nodiscard]] SourceSpan SpanOf(antlr4::tree::ParseTree *node) const;

    [[nodiscard]] ast::Name ReadName(antlr4::tree::ParseTree *node) const;
    [[nodiscard]] ast::QualifiedName ReadName(Grammar::QualifiedNameContext *node) const;
    //! The node's tokens without their quotes, one space apart.
    [[nodiscard]] ast::Value ReadValue(antlr4::tree::ParseTree *node) const;
    [[nodiscard]] std::vector<ast::Option> ReadOptions(const std::vector<Grammar::OptionContext *> &nodes) const;
    //! `node` may be null.
    [[nodiscard]] std::vector<ast::Option> ReadOptions(Grammar::OptionListContext *node) const;
    [[nodiscard]] ast::SqlText ReadSql(SourceSpan span) const;
    [[nodiscard]] ast::SqlText ReadSql(antlr4::tree::ParseTree *node) const { return ReadSql(SpanOf(node)); }
    [[nodiscard]] ast::CreateMode ReadMode(Grammar::OrReplaceContext *or_replace,
                                           Grammar::IfNotExistsContext *if_not_exists) const;

    //! The last three tokens of that part of the statement, with END for each that it lacks.
    [[nodiscard]] std::array<Token, 3> LastTokens(SourceSpan span) const;
    //! Cuts `COMMENT 'text'` off the end of `span`, if more stands before it.
    std::optional<std::string> TakeComment(SourceSpan &span) const;
    [[nodiscard]] std::string_view Source() const { return outline.Source(); }
    //! Scans just that part of the statement.
    [[nodiscard]] Scanner Scan(SourceSpan span) const;

private:
    [[nodiscard]] std::span<const Token> TokensOf(antlr4::tree::ParseTree *node) const;

    const Outline &outline;
};

//! Clauses come in any order, but each only once.
class SeenClauses {
public:
    //! A clause is known by its first word.
    void Add(const Token &first_word);

private:
    std::set<std::string> words;
};

// One file for each family.
ast::PoolStatement ReadPoolStatement(const Reader &reader, Grammar::PoolStatementContext *node);
ast::ViewStatement ReadViewStatement(const Reader &reader, Grammar::ViewStatementContext *node);
ast::TaskStatement ReadTaskStatement(const Reader &reader, Grammar::TaskStatementContext *node);
ast::GroupStatement ReadGroupStatement(const Reader &reader, Grammar::GroupStatementContext *node);
ast::WarmUpStatement ReadWarmUpStatement(const Reader &reader, Grammar::WarmUpStatementContext *node);
ast::LookupStatement ReadLookupStatement(const Reader &reader, Grammar::LookupStatementContext *node);

ast::TimeSpan ReadSpan(const Reader &reader, Grammar::SpanContext *node);
ast::PoolClause ReadPoolClause(const Reader &reader, Grammar::NameContext *name,
                               const std::vector<Grammar::PoolOptionContext *> &options);
ast::Trigger ReadSchedule(const Reader &reader, Grammar::ScheduleContext *node);
ast::RefreshClause ReadRefresh(const Reader &reader, SourceSpan keyword,
                               const std::vector<Grammar::RefreshPartContext *> &parts);
//! `node` may be null.
std::optional<ast::JobId> ReadJobId(const Reader &reader, Grammar::JobIdContext *node);

} // namespace stoker
