#include "parser/reader.hpp"

namespace stoker {
namespace {

ast::CreateTask ReadCreate(const Reader &reader, Grammar::CreateTaskContext *node) {
    ast::RefreshClause timing{.trigger = ReadSchedule(reader, node->schedule()),
                              .span = reader.SpanOf(node->schedule())};
    SeenClauses seen;
    for (auto *part : node->taskPart()) {
        seen.Add(reader.TokenOf(part->start));
        if (part->RANDOMIZE()) {
            timing.randomize_for = ReadSpan(reader, part->span());
        } else if (part->POOL()) {
            timing.pool = ReadPoolClause(reader, part->name(), part->poolOption());
        } else {
            timing.settings = reader.ReadOptions(part->option());
        }
    }
    return {reader.ReadMode(node->orReplace(), node->ifNotExists()), reader.ReadName(node->name()), std::move(timing),
            reader.ReadSql(node->query())};
}

} // namespace

ast::TaskStatement ReadTaskStatement(const Reader &reader, Grammar::TaskStatementContext *node) {
    if (auto *create = node->createTask()) {
        return ReadCreate(reader, create);
    }
    if (auto *execute = node->executeTask()) {
        return ast::ExecuteTask{reader.ReadName(execute->name())};
    }
    if (auto *control = node->controlTask()) {
        return ast::ControlTask{control->STOP() != nullptr, reader.ReadName(control->name())};
    }
    auto *drop = node->dropTask();
    return ast::DropTask{drop->ifExists() != nullptr, reader.ReadName(drop->name())};
}

} // namespace stoker
