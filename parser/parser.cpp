#include "parser/parser.hpp"

#include "parser/reader.hpp"
#include "parser/syntax_error.hpp"

#include <StokerLexer.h>

namespace stoker {
namespace {

//! Gives `read` the parser while the tree, which the parser owns, is alive.
template <class Read>
auto Parse(std::string_view text, Goal goal, Read read) {
    CheckText(text);
    const Outline outline(text);
    antlr4::ANTLRInputStream input(outline.Text());
    grammar::StokerLexer lexer(&input);
    antlr4::CommonTokenStream tokens(&lexer);
    Grammar parser(&tokens);
    parser.removeErrorListeners();
    parser.setErrorHandler(std::make_shared<antlr4::BailErrorStrategy>());
    try {
        return read(Reader(outline), parser);
    } catch (const antlr4::ParseCancellationException &) {
        throw DescribeSyntaxError(outline, goal);
    }
}

ast::ShowStatement ReadShowStatement(const Reader &reader, Grammar::ShowStatementContext *node) {
    if (node->POOLS()) {
        return ast::ShowPools{};
    }
    if (node->VIEWS()) {
        return ast::ShowViews{};
    }
    if (node->TASKS()) {
        return ast::ShowTasks{};
    }
    if (node->GROUPS()) {
        return ast::ShowGroups{};
    }
    if (node->INDEXES()) {
        return ast::ShowLookupIndexes{};
    }
    return ast::ShowWarmUpJobs{ReadJobId(reader, node->jobId())};
}

ast::Statement::Body ReadBody(const Reader &reader, Grammar::StatementContext *node) {
    if (auto *pool = node->poolStatement()) {
        return ReadPoolStatement(reader, pool);
    }
    if (auto *view = node->viewStatement()) {
        return ReadViewStatement(reader, view);
    }
    if (auto *task = node->taskStatement()) {
        return ReadTaskStatement(reader, task);
    }
    if (auto *group = node->groupStatement()) {
        return ReadGroupStatement(reader, group);
    }
    if (auto *warm_up = node->warmUpStatement()) {
        return ReadWarmUpStatement(reader, warm_up);
    }
    if (auto *lookup = node->lookupStatement()) {
        return ReadLookupStatement(reader, lookup);
    }
    if (auto *show = node->showStatement()) {
        return ReadShowStatement(reader, show);
    }
    return ast::ShowCreateAll{};
}

} // namespace

ast::Statement ParseStatement(std::string_view text) {
    return Parse(text, Goal::STATEMENT, [](const Reader &reader, Grammar &parser) {
        auto *node = parser.statement();
        return ast::Statement{node->EXPLAIN() != nullptr, ReadBody(reader, node)};
    });
}

ast::Trigger ParseSchedule(std::string_view text) {
    return Parse(text, Goal::SCHEDULE, [](const Reader &reader, Grammar &parser) {
        return ReadSchedule(reader, parser.scheduleOnly()->schedule());
    });
}

} // namespace stoker
