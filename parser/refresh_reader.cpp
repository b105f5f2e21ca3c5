#include "parser/quantity.hpp"
#include "parser/reader.hpp"

namespace stoker {
namespace {

ast::TimeSpan ReadSpan(const Reader &reader, Grammar::SpanContext *node) {
    const auto value = reader.ReadValue(node);
    return ParseSpan(value.text, value.span, FinestUnit::SECOND);
}

ast::PoolClause ReadPool(const Reader &reader, Grammar::RefreshPartContext *node) {
    ast::PoolClause pool{reader.ReadName(node->name())};
    SeenClauses seen;
    for (auto *option : node->poolOption()) {
        seen.Add(reader.TokenOf(option->start));
        (option->SLOTS() ? pool.slots : pool.priority) = reader.ReadValue(option->signedNumber());
    }
    return pool;
}

ast::Method ReadMethod(const Reader &reader, Grammar::RefreshPartContext *node) {
    using enum ast::Method::Kind;
    return {node->FULL() ? FULL : node->INCREMENTAL() ? INCREMENTAL : AUTO, reader.SpanOf(node)};
}

} // namespace

ast::Trigger ReadSchedule(const Reader &reader, Grammar::ScheduleContext *node) {
    const auto length = ReadSpan(reader, node->length);
    if (node->AFTER()) {
        return ast::After{length};
    }
    return node->offset ? ast::Every{length, ReadSpan(reader, node->offset)} : ast::Every{length};
}

ast::RefreshClause ReadRefresh(const Reader &reader, SourceSpan keyword,
                               const std::vector<Grammar::RefreshPartContext *> &parts) {
    ast::RefreshClause refresh{.span = keyword};
    SeenClauses seen;
    for (auto *part : parts) {
        seen.Add(reader.TokenOf(part->start));
        if (part->method) {
            if (refresh.method) {
                throw SqlError(reader.SpanOf(part), "a view has one method: AUTO, INCREMENTAL or FULL. Keep one");
            }
            refresh.method = ReadMethod(reader, part);
        } else if (part->schedule() || part->COMMIT() || part->MANUAL()) {
            if (refresh.trigger) {
                throw SqlError(reader.SpanOf(part),
                               "a view has one trigger: EVERY, AFTER, ON COMMIT or MANUAL. Keep one");
            }
            refresh.trigger = part->COMMIT()   ? ast::OnCommit{reader.SpanOf(part)}
                              : part->MANUAL() ? ast::Manual()
                                               : ReadSchedule(reader, part->schedule());
        } else if (part->RANDOMIZE()) {
            refresh.randomize_for = ReadSpan(reader, part->span());
        } else if (part->DEPENDS()) {
            for (auto *parent : part->qualifiedName()) {
                refresh.depends_on.push_back(reader.ReadName(parent));
            }
        } else if (part->POOL()) {
            refresh.pool = ReadPool(reader, part);
        } else if (part->SETTINGS()) {
            refresh.settings = reader.ReadOptions(part->option());
        } else {
            refresh.append = reader.SpanOf(part);
        }
    }
    return refresh;
}

} // namespace stoker
