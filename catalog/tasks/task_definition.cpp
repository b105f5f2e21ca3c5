#include "catalog/tasks/task_definition.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>

namespace stoker {

BOOST_DESCRIBE_STRUCT(TaskProgress, (),
                      (served, requested, answered, last_run_time, last_duration, last_success_time, error, retry, runs,
                       failures, node))

std::string TaskDefinition::Key() const {
    return FoldCase(name);
}

TimePoint TaskDefinition::NextRun() const {
    if (progress.retry > 0 && progress.last_run_time) {
        return *progress.last_run_time + progress.last_duration + retry.BackoffAfter(progress.retry);
    }
    return schedule.Randomized(schedule.Next(progress.served), static_cast<uint64_t>(id));
}

TaskProgress AfterRun(const TaskDefinition &task, const TaskRun &run) {
    auto progress = task.progress;
    const bool has_failed = !run.error.empty();
    progress.answered = std::max(progress.answered, run.requested);
    progress.last_run_time = run.started_at;
    progress.last_duration = std::max(run.finished_at - run.started_at, Duration::zero());
    progress.error = run.error;
    progress.node = run.node;
    (has_failed ? progress.failures : progress.runs)++;
    if (!has_failed) {
        progress.last_success_time = run.started_at;
    }
    if (has_failed && (!run.was_due || task.retry.AllowsRetryAfter(++progress.retry))) {
        return progress;
    }
    if (task.schedule.kind == Schedule::Kind::AFTER) {
        progress.served = run.finished_at;
    } else if (run.was_due || progress.retry > 0) {
        // With RANDOMIZE FOR a run can come before its slot.
        progress.served = std::max(task.schedule.Next(progress.served), run.started_at);
    }
    progress.retry = 0;
    return progress;
}

std::string Describe(const TaskDefinition &task) {
    return fmt::format("task {}: run {} in pool {}", QuoteNameIfNeeded(task.name), task.schedule.ToSql(),
                       QuoteNameIfNeeded(task.pool));
}

void MapJson(JsonFields &fields, TaskDefinition &task) {
    fields.Required("name", task.name);
    fields.Required("id", task.id);
    fields.Required("statement", task.statement);
    fields("databases", task.databases);
    fields("search_path", task.search_path);
    fields("time_zone", task.time_zone);
    fields("settings", task.settings);
    fields("endpoint_digest", task.endpoint_digest);
    fields.Required("schedule", task.schedule);
    fields("retries", task.retry.retries);
    fields("initial_backoff_ms", task.retry.initial_backoff);
    fields("max_backoff_ms", task.retry.max_backoff);
    fields.Required("pool", task.pool);
    fields("slots", task.slots);
    fields("priority", task.priority);
    fields("stopped", task.is_stopped);
    fields.Required("progress", task.progress);
    fields.KeepUnknown(task.unknown);
}

} // namespace stoker
