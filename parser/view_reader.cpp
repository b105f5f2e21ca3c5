#include "parser/reader.hpp"

#include <utility>

namespace stoker {
namespace {

//! ClickHouse lets `SETTINGS name = ...` follow the query. No query of DuckDB's has those three tokens in a row.
void RefuseTrailingSettings(Scanner scanner) {
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (auto ahead = scanner; token.Is("SETTINGS") && ahead.Next().IsName() && ahead.Next().Is('=')) {
            throw SqlError(token.Span(), "SETTINGS cannot follow the query, which is DuckDB's. Remove it, and use "
                                         "DuckDB's SET. Refresh settings go in REFRESH ... SETTINGS, before AS");
        }
    }
}

ast::SqlText ReadQuery(const Reader &reader, SourceSpan span) {
    RefuseTrailingSettings(reader.Scan(span));
    return reader.ReadSql(span);
}

//! Moves each `COMMENT 'text'` from the end of the query to the view.
SourceSpan TakeTrailingComment(const Reader &reader, SourceSpan query, ast::CreateView &view) {
    for (auto whole = query; const auto comment = reader.TakeComment(query); whole = query) {
        if (std::exchange(view.comment, comment)) {
            throw SqlError(reader.LastTokens(whole)[1].Span(), "this clause is given twice. Remove one");
        }
    }
    return query;
}

//! Moves PostgreSQL's `WITH [NO] DATA` from the end of the query to the view.
SourceSpan TakeWithData(const Reader &reader, SourceSpan query, ast::CreateView &view) {
    const auto [first, second, last] = reader.LastTokens(query);
    const bool has_data = second.Is("WITH");
    const auto &with = has_data ? second : first;
    if (!last.Is("DATA") || !with.Is("WITH") || !(has_data || second.Is("NO")) || with.offset == query.begin) {
        return query;
    }
    const SourceSpan clause{with.offset, last.End()};
    if (has_data ? view.empty : view.populate) {
        throw SqlError(clause, "this contradicts {}. Keep one", has_data ? "EMPTY" : "POPULATE");
    }
    if (!has_data) {
        view.empty = clause;
    }
    return {query.begin, reader.LastTokens({query.begin, with.offset})[2].End()};
}

void ReadColumns(const Reader &reader, Grammar::ViewColumnsContext *node, ast::CreateView &view) {
    if (!node) {
        return;
    }
    if (!view.columns.empty()) {
        throw SqlError(reader.SpanOf(node), "the columns are listed twice. Remove one list");
    }
    for (auto *column : node->viewColumn()) {
        auto *type = column->columnType();
        view.columns.push_back(
            {reader.ReadName(column->name()), type ? std::optional(reader.ReadSql(type)) : std::nullopt});
    }
}

//! The brackets of a key that is just `(...)` or `tuple(...)`, or null.
Grammar::BracketedContext *FindTuple(const Reader &reader, Grammar::SortKeyContext *key) {
    auto *operand = key->operand(0);
    const size_t prefix = reader.TokenOf(key->start).Is("tuple") ? 1 : 0;
    auto *brackets = operand->bracketed(0);
    const bool is_tuple = key->children.size() == 1 && operand->children.size() == prefix + 1;
    return is_tuple && brackets && brackets->LEFT_PAREN() ? brackets : nullptr;
}

std::vector<ast::SqlText> ReadKeys(const Reader &reader, const std::vector<Grammar::SortKeyContext *> &keys) {
    std::vector<ast::SqlText> texts;
    if (auto *tuple = keys.size() == 1 ? FindTuple(reader, keys.front()) : nullptr) {
        for (auto *item : tuple->item()) {
            texts.push_back(reader.ReadSql(item));
        }
    } else {
        for (auto *key : keys) {
            texts.push_back(reader.ReadSql(key));
        }
    }
    return texts;
}

void ReadClause(const Reader &reader, Grammar::ViewClauseContext *clause, ast::CreateView &view) {
    if (clause->target) {
        view.target = reader.ReadName(clause->target);
    } else if (clause->engine) {
        view.engine = reader.ReadName(clause->engine);
    } else if (clause->orderBy()) {
        view.order_by = ReadKeys(reader, clause->orderBy()->sortKey());
    } else if (clause->partitionBy()) {
        view.partition_by = ReadKeys(reader, clause->partitionBy()->sortKey());
    } else if (clause->COMMENT()) {
        view.comment = reader.ReadValue(clause->STRING()).text;
    } else if (clause->POPULATE() || clause->EMPTY()) {
        if (view.populate || view.empty) {
            throw SqlError(reader.SpanOf(clause), "POPULATE and EMPTY contradict each other. Keep one");
        }
        (clause->POPULATE() ? view.populate : view.empty) = reader.SpanOf(clause);
    }
}

ast::CreateView ReadCreate(const Reader &reader, Grammar::CreateViewContext *node) {
    ast::CreateView view{reader.ReadMode(node->orReplace(), node->ifNotExists()),
                         reader.ReadName(node->qualifiedName())};
    ReadColumns(reader, node->viewColumns(), view);
    SeenClauses seen;
    std::optional<SourceSpan> refresh_keyword;
    std::vector<Grammar::RefreshPartContext *> refresh_parts;
    for (auto *clause : node->viewClause()) {
        const auto &first_word = reader.TokenOf(clause->start);
        seen.Add(first_word);
        if (clause->REFRESH()) {
            refresh_keyword = first_word.Span();
        } else if (!clause->refreshPart()) {
            ReadClause(reader, clause, view);
        } else if (refresh_keyword) {
            refresh_parts.push_back(clause->refreshPart());
        } else {
            throw SqlError(first_word.Span(), "this is a part of the REFRESH clause. Write REFRESH before it");
        }
        ReadColumns(reader, clause->viewColumns(), view);
    }
    if (refresh_keyword) {
        view.refresh = ReadRefresh(reader, *refresh_keyword, refresh_parts);
    }
    const auto query = TakeWithData(reader, reader.SpanOf(node->query()), view);
    view.query = ReadQuery(reader, TakeTrailingComment(reader, query, view));
    return view;
}

ast::ViewStatement ReadAlter(const Reader &reader, Grammar::AlterViewContext *node) {
    const auto name = reader.ReadName(node->qualifiedName());
    const bool if_exists = node->ifExists() != nullptr;
    if (node->REFRESH()) {
        return ast::AlterViewRefresh{name, ReadRefresh(reader, reader.SpanOf(node->REFRESH()), node->refreshPart()),
                                     if_exists};
    }
    if (node->query()) {
        return ast::AlterViewQuery{name, ReadQuery(reader, reader.SpanOf(node->query())), if_exists};
    }
    return ast::RenameView{name, reader.ReadName(node->name()), if_exists};
}

ast::ControlView ReadControl(const Reader &reader, Grammar::ControlViewContext *node) {
    static const std::map<size_t, ast::ViewCommand> COMMANDS = {
        {Grammar::REFRESH, ast::ViewCommand::REFRESH}, {Grammar::WAIT, ast::ViewCommand::WAIT},
        {Grammar::STOP, ast::ViewCommand::STOP},       {Grammar::PAUSE, ast::ViewCommand::PAUSE},
        {Grammar::START, ast::ViewCommand::START},     {Grammar::CANCEL, ast::ViewCommand::CANCEL},
    };
    const auto command = COMMANDS.at(node->command->getType());
    return node->VIEWS() ? ast::ControlView{command}
                         : ast::ControlView{command, reader.ReadName(node->qualifiedName())};
}

} // namespace

ast::ViewStatement ReadViewStatement(const Reader &reader, Grammar::ViewStatementContext *node) {
    if (auto *create = node->createView()) {
        return ReadCreate(reader, create);
    }
    if (auto *alter = node->alterView()) {
        return ReadAlter(reader, alter);
    }
    if (auto *drop = node->dropView()) {
        ast::DropView views{.if_exists = drop->ifExists() != nullptr, .cascade = drop->CASCADE() != nullptr};
        for (auto *name : drop->qualifiedName()) {
            views.names.push_back(reader.ReadName(name));
        }
        return views;
    }
    if (auto *comment = node->commentOnView()) {
        return ast::CommentOnView{reader.ReadName(comment->qualifiedName()),
                                  comment->STRING() ? std::optional(reader.ReadValue(comment->STRING()).text)
                                                    : std::nullopt};
    }
    if (auto *refresh = node->refreshView()) {
        return ast::RefreshView{reader.ReadName(refresh->qualifiedName()), refresh->FORCE() != nullptr,
                                refresh->CASCADE() != nullptr};
    }
    if (auto *control = node->controlView()) {
        return ReadControl(reader, control);
    }
    return ast::ShowCreateView{reader.ReadName(node->showCreateView()->qualifiedName())};
}

} // namespace stoker
