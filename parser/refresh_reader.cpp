#include "parser/quantity.hpp"
#include "parser/reader.hpp"

namespace stoker {
namespace {

ast::Method ReadMethod(const Reader &reader, Grammar::RefreshPartContext *node) {
    using enum ast::Method::Kind;
    return {node->FULL() ? FULL : node->INCREMENTAL() ? INCREMENTAL : AUTO, reader.SpanOf(node)};
}

ast::Trigger ReadTrigger(const Reader &reader, Grammar::RefreshPartContext *node) {
    if (node->schedule()) {
        return ReadSchedule(reader, node->schedule());
    }
    if (node->MANUAL()) {
        return ast::Manual();
    }
    return ast::OnCommit{reader.SpanOf(node),
                         node->TARGET_LAG() ? std::optional(ReadSpan(reader, node->span())) : std::nullopt};
}

} // namespace

ast::TimeSpan ReadSpan(const Reader &reader, Grammar::SpanContext *node) {
    const auto value = reader.ReadValue(node);
    return ParseSpan(value.text, value.span, FinestUnit::SECOND);
}

ast::PoolClause ReadPoolClause(const Reader &reader, Grammar::NameContext *name,
                               const std::vector<Grammar::PoolOptionContext *> &options) {
    ast::PoolClause pool{reader.ReadName(name)};
    SeenClauses seen;
    for (auto *option : options) {
        seen.Add(reader.TokenOf(option->start));
        (option->SLOTS() ? pool.slots : pool.priority) = reader.ReadValue(option->signedNumber());
    }
    return pool;
}

ast::Trigger ReadSchedule(const Reader &reader, Grammar::ScheduleContext *node) {
    const auto length = ReadSpan(reader, node->length);
    if (node->AFTER()) {
        return ast::After{length};
    }
    return ast::Every{length, node->offset ? std::optional(ReadSpan(reader, node->offset)) : std::nullopt,
                      node->zone ? std::optional(reader.ReadValue(node->STRING())) : std::nullopt};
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
        } else if (part->schedule() || part->COMMIT() || part->TARGET_LAG() || part->MANUAL()) {
            if (refresh.trigger) {
                throw SqlError(reader.SpanOf(part),
                               "a view has one trigger: EVERY, AFTER, ON COMMIT, TARGET_LAG or MANUAL. Keep one");
            }
            refresh.trigger = ReadTrigger(reader, part);
        } else if (part->RANDOMIZE()) {
            refresh.randomize_for = ReadSpan(reader, part->span());
        } else if (part->DEPENDS()) {
            for (auto *parent : part->qualifiedName()) {
                refresh.depends_on.push_back(reader.ReadName(parent));
            }
        } else if (part->POOL()) {
            refresh.pool = ReadPoolClause(reader, part->name(), part->poolOption());
        } else if (part->SETTINGS()) {
            refresh.settings = reader.ReadOptions(part->option());
        } else {
            refresh.append = reader.SpanOf(part);
        }
    }
    return refresh;
}

} // namespace stoker
