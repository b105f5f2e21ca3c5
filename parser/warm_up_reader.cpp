#include "parser/reader.hpp"

#include <charconv>

namespace stoker {
namespace {

ast::PartitionValue ReadPartitionValue(const Reader &reader, Grammar::PartitionValueContext *node) {
    const auto column = reader.ReadName(node->name());
    if (node->type) {
        return {column, reader.ReadValue(node->STRING())};
    }
    if (reader.TokenOf(node->value()->start).Is("NULL")) {
        return {column, std::nullopt};
    }
    return {column, reader.ReadValue(node->value())};
}

ast::CreateWarmUpJob ReadCreate(const Reader &reader, Grammar::CreateJobContext *node) {
    ast::CreateWarmUpJob job{node->ifNotExists() != nullptr, reader.ReadName(node->target->name())};
    if (node->source) {
        job.source = reader.ReadName(node->source->name());
    }
    if (node->jobName) {
        job.name = reader.ReadName(node->jobName);
        job.or_replace = node->orReplace() != nullptr;
    }
    for (auto *table : node->warmUpTable()) {
        if (table->FILES()) {
            job.tables.push_back({.glob = reader.ReadValue(table->STRING())});
            continue;
        }
        job.tables.push_back({reader.ReadName(table->qualifiedName())});
        for (auto *value : table->partitionValue()) {
            job.tables.back().partition.push_back(ReadPartitionValue(reader, value));
        }
    }
    SeenClauses seen;
    for (auto *clause : node->jobClause()) {
        seen.Add(reader.TokenOf(clause->start));
        if (clause->FORCE()) {
            job.force = true;
        } else if (clause->PROPERTIES()) {
            job.properties = reader.ReadOptions(clause->option());
        } else {
            job.rules_span = reader.SpanOf(clause);
            for (auto *rule : clause->filterRule()) {
                job.rules.push_back({rule->INCLUDE() != nullptr, reader.ReadValue(rule->pattern())});
            }
        }
    }
    return job;
}

} // namespace

std::optional<ast::JobId> ReadJobId(const Reader &reader, Grammar::JobIdContext *node) {
    if (!node) {
        return std::nullopt;
    }
    if (node->pattern()) {
        const auto name = reader.ReadValue(node->pattern());
        return ast::JobId{.span = name.span, .name = name.text};
    }
    const auto number = reader.ReadValue(node->NUMBER());
    const char *text_end = number.text.data() + number.text.size();
    ast::JobId id{.span = number.span};
    if (const auto [end, error] = std::from_chars(number.text.data(), text_end, id.value);
        error != std::errc() || end != text_end) {
        throw SqlError(number.span, "this is not a job id. SHOW WARM UP JOB lists them");
    }
    return id;
}

ast::WarmUpStatement ReadWarmUpStatement(const Reader &reader, Grammar::WarmUpStatementContext *node) {
    if (auto *create = node->createJob()) {
        return ReadCreate(reader, create);
    }
    if (auto *select = node->warmUpSelect()) {
        auto *scan = select->tableScan();
        return ast::WarmUpSelect{reader.ReadSql(scan), reader.ReadName(scan->qualifiedName())};
    }
    if (auto *cancel = node->cancelJob()) {
        return ast::CancelWarmUpJob{*ReadJobId(reader, cancel->jobId())};
    }
    return ast::WaitWarmUpJob{ReadJobId(reader, node->waitJob()->jobId())};
}

} // namespace stoker
