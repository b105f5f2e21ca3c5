#include "analyzer/analyzer.hpp"

#include "analyzer/lookup/lookup_analyzer.hpp"
#include "analyzer/pools/pool_analyzer.hpp"
#include "analyzer/tasks/task_analyzer.hpp"
#include "analyzer/views/view_analyzer.hpp"
#include "analyzer/warmup/group_analyzer.hpp"
#include "analyzer/warmup/warm_up_analyzer.hpp"
#include "common/overloaded.hpp"

namespace stoker {

namespace {

//! Each kind of definition comes after the kinds that it can name.
void AnalyzeShowCreateAll(const AnalysisContext &context, Plan &plan) {
    for (const auto script : {CreateGroupsScript, CreatePoolsScript, CreateLookupIndexesScript, CreateViewsScript,
                              CreateTasksScript, CreateJobsScript}) {
        for (const auto &statement : script(context)) {
            plan.Add(ReturnRow{{statement + ";"}});
        }
    }
}

bool OnlyReads(const ast::ViewStatement &statement) {
    const auto *control = std::get_if<ast::ControlView>(&statement);
    return control ? control->command == ast::ViewCommand::WAIT
                   : std::holds_alternative<ast::ShowCreateView>(statement);
}

} // namespace

Plan Analyze(const ast::Statement &statement, const AnalysisContext &context) {
    Plan plan;
    std::visit(Overloaded{[&](const ast::ShowStatement &show) { plan.Add(Note{ShowQuery(show)}); },
                          [&](const ast::ShowCreateAll &) { AnalyzeShowCreateAll(context, plan); },
                          [&](const auto &family) { Analyze(family, context, plan); }},
               statement.body);
    return plan;
}

std::vector<ResultColumn> ResultColumns(const ast::Statement &statement) {
    using Columns = std::vector<ResultColumn>;
    if (statement.explain) {
        return {{"step", "VARCHAR"}};
    }
    return std::visit(Overloaded{[](const ast::ShowStatement &) { return Columns(); },
                                 [](const ast::ShowCreateAll &) { return Columns{{"statement", "VARCHAR"}}; },
                                 [](const auto &family) { return ResultColumns(family); }},
                      statement.body);
}

std::string ShowQuery(const ast::ShowStatement &show) {
    return std::visit([](const auto &kind) { return ShowQuery(kind); }, show);
}

bool ChangesSomething(const ast::Statement &statement) {
    const Overloaded only_reads{
        [](const ast::PoolStatement &) { return false; },
        [](const ast::ViewStatement &view) { return OnlyReads(view); },
        [](const ast::TaskStatement &) { return false; },
        [](const ast::GroupStatement &group) { return std::holds_alternative<ast::UseGroup>(group); },
        [](const ast::WarmUpStatement &warm_up) {
            return std::holds_alternative<ast::WaitWarmUpJob>(warm_up) ||
                   std::holds_alternative<ast::WarmUpSelect>(warm_up);
        },
        [](const ast::LookupStatement &lookup) { return std::holds_alternative<ast::WaitLookupIndex>(lookup); },
        [](const ast::ShowStatement &) { return true; },
        [](const ast::ShowCreateAll &) { return true; }};
    return !statement.explain && !std::visit(only_reads, statement.body);
}

} // namespace stoker
