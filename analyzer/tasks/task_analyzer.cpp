#include "analyzer/tasks/task_analyzer.hpp"

#include "analyzer/plan.hpp"
#include "analyzer/run_clauses.hpp"
#include "analyzer/session_script.hpp"
#include "analyzer/views/schedule_analyzer.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/tasks/task_definition.hpp"
#include "common/sql_text.hpp"
#include "parser/scanner.hpp"
#include "parser/script.hpp"

#include <set>

namespace stoker {
namespace {

constexpr size_t MAX_TASKS = 10'000;

const TaskDefinition &RequireTask(const ast::Name &name, const CatalogSnapshot &catalog) {
    if (const auto *task = catalog.FindTask(name.text)) {
        return *task;
    }
    std::vector<std::string> names;
    for (const auto &[key, task] : catalog.tasks) {
        names.push_back(task->name);
    }
    const auto hint = DidYouMean(name.text, names);
    throw SqlError(name.span, "no task is named \"{}\"{}", name.text, hint.empty() ? ". SHOW TASKS lists them" : hint);
}

//! A function takes a lake's alias as a string, so any name or string that is an alias counts.
std::vector<TableRef> DatabasesNamedIn(const std::string &sql, const AnalysisContext &context) {
    std::set<std::string> words;
    Scanner scanner(sql);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (token.IsName() || token.kind == TokenKind::STRING) {
            words.insert(FoldCase(token.Unquoted()));
        }
    }
    std::vector<TableRef> databases;
    for (const auto &word : words) {
        if (const auto database = context.environment.tables.FindDatabaseByAlias(word)) {
            databases.push_back({database->id, database->alias});
        }
    }
    return databases;
}

TaskDefinition Define(const ast::CreateTask &create, const AnalysisContext &context) {
    const auto &sql = create.statement.text;
    if (HasStatementOfOurs(sql)) {
        throw SqlError(create.statement.span, "a task runs one of DuckDB's statements, and this is one of Stoker's. "
                                              "Views and warm-up jobs take schedules of their own");
    }
    context.environment.statements.RequireRunnable(sql);
    TaskDefinition task{.name = create.name.text,
                        .id = static_cast<int64_t>(context.catalog.version) + 1,
                        .statement = sql,
                        .databases = DatabasesNamedIn(sql, context),
                        .search_path = SearchPathOf(context),
                        .time_zone = context.session.time_zone,
                        .settings = context.session.settings,
                        .schedule = AnalyzeSchedule(*create.timing.trigger).value(),
                        .pool = std::string(DEFAULT_POOL),
                        .progress = {.served = context.now}};
    if (create.timing.randomize_for) {
        task.schedule.randomize = ToCalendarSpan(*create.timing.randomize_for);
    }
    ApplyRunClauses(RunTerms(task), create.timing, context.catalog);
    return task;
}

void AnalyzeOne(const ast::CreateTask &create, const AnalysisContext &context, Plan &plan) {
    const auto *existing = context.catalog.FindTask(create.name.text);
    if (existing && create.mode == ast::CreateMode::IF_NOT_EXISTS) {
        plan.Add(Note{fmt::format("keep {}", Describe(*existing))});
        return;
    }
    if (existing && create.mode == ast::CreateMode::PLAIN) {
        throw SqlError(create.name.span, "task \"{}\" already exists. Use OR REPLACE", existing->name);
    }
    if (!existing && context.catalog.tasks.size() >= MAX_TASKS) {
        throw SqlError(create.name.span, "there are {} tasks, which is the most. Drop one first", MAX_TASKS);
    }
    auto task = Define(create, context);
    if (existing) {
        // A start-up script gives the task again at each start, and must not put its next run off.
        const auto served = task.schedule == existing->schedule ? existing->progress.served : context.now;
        task.id = existing->id;
        task.is_stopped = existing->is_stopped;
        task.progress = existing->progress;
        task.progress.served = served;
    }
    plan.Add(Put(existing ? "replace" : "create", std::move(task)));
}

void AnalyzeOne(const ast::ExecuteTask &execute, const AnalysisContext &context, Plan &plan) {
    auto task = RequireTask(execute.name, context.catalog);
    AwaitTask wait{task.name, task.id, ++task.progress.requested};
    plan.Add(Put("request", std::move(task)));
    plan.Add(std::move(wait));
}

void AnalyzeOne(const ast::ControlTask &control, const AnalysisContext &context, Plan &plan) {
    if (auto task = RequireTask(control.name, context.catalog); task.is_stopped != control.stops) {
        task.is_stopped = control.stops;
        plan.Add(Put(control.stops ? "stop" : "start", std::move(task)));
    }
}

void AnalyzeOne(const ast::DropTask &drop, const AnalysisContext &context, Plan &plan) {
    if (drop.if_exists && !context.catalog.FindTask(drop.name.text)) {
        plan.Add(Note{fmt::format("nothing to drop: no task is named \"{}\"", drop.name.text)});
        return;
    }
    plan.Add(Erase(RequireTask(drop.name, context.catalog)));
}

} // namespace

void Analyze(const ast::TaskStatement &statement, const AnalysisContext &context, Plan &plan) {
    std::visit([&](const auto &one) { AnalyzeOne(one, context, plan); }, statement);
}

std::vector<ResultColumn> ResultColumns(const ast::TaskStatement &statement) {
    if (std::holds_alternative<ast::ExecuteTask>(statement)) {
        return {{"outcome", "VARCHAR"}, {"duration_ms", "BIGINT"}};
    }
    return {};
}

std::string ShowQuery(const ast::ShowTasks &) {
    return "SELECT * FROM system.main.stoker_show_tasks()";
}

std::string Describe(const AwaitTask &step) {
    return fmt::format("wait for a run of task {}", QuoteNameIfNeeded(step.name));
}

std::vector<std::string> CreateTasksScript(const AnalysisContext &context) {
    SessionScript script(context);
    for (const auto &[key, task] : context.catalog.tasks) {
        const auto name = QuoteNameIfNeeded(task->name);
        const auto clauses = RunClausesSql(context.catalog, task->pool, task->slots, task->priority, task->retry);
        script.SwitchTo(task->search_path, task->time_zone, task->settings);
        script.Add(fmt::format("CREATE OR REPLACE TASK {} {}{}{} AS {}", name, task->schedule.ToSql(),
                               clauses.empty() ? "" : " ", clauses, task->statement));
        if (task->is_stopped) {
            script.Add("SYSTEM STOP TASK " + name);
        }
    }
    return script.Finish();
}

} // namespace stoker
