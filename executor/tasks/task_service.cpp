#include "executor/tasks/task_service.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/report_reading.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/host/waiting.hpp"
#include "executor/store/store.hpp"
#include "executor/tasks/task_statement.hpp"

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr const char *TOPIC = "task";
constexpr Duration RETRY_DELAY = 1s;

std::string NoWorker(const TaskDefinition &task) {
    return fmt::format("no live worker holds execution pool \"{}\"", task.pool);
}

} // namespace

//! What the process that holds a task says of it, while it is not at rest.
struct TaskReport {
    std::string status;
    std::string waiting_for;
};
BOOST_DESCRIBE_STRUCT(TaskReport, (), (status, waiting_for))

std::optional<TaskReport> TaskService::Tracked::Report() const {
    if (stage == Stage::QUEUED || stage == Stage::RUNNING) {
        return TaskReport{stage == Stage::QUEUED ? "Queued" : "Running", handle.WaitReason()};
    }
    return obstacle.empty() ? std::nullopt : std::optional(TaskReport{"WaitingForDatabase", obstacle});
}

TaskService::TaskService(const TaskServices &services) : services(services) {
    services.cluster.OnDutiesChanged([this] {
        const Lock lock(mutex);
        for (auto &[id, task] : tasks) {
            Review(task);
        }
    });
}

void TaskService::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    Diff(before.tasks, after.tasks, [&](const std::string &, const auto *old_task, const auto *new_task) {
        Follow(old_task ? old_task->get() : nullptr, new_task ? *new_task : nullptr);
    });
}

void TaskService::Follow(const TaskDefinition *before, const std::shared_ptr<const TaskDefinition> &after) {
    const Lock lock(mutex);
    const bool is_gone = before && (!after || after->id != before->id);
    if (before && (is_gone || (after->is_stopped && !before->is_stopped))) {
        tasks[before->id].handle.Cancel();
    }
    if (is_gone) {
        tasks.erase(before->id);
        services.cluster.Withdraw(TOPIC, std::to_string(before->id));
    }
    if (after) {
        auto &task = tasks[after->id];
        if (before && before->pool != after->pool) {
            std::ignore = task.handle.CancelIfQueued();
        }
        task.definition = after;
        Review(task);
    }
}

std::optional<TaskRun> TaskService::WantedRun(const TaskDefinition &task) const {
    const auto now = services.clock.Now();
    const bool is_due = !task.is_stopped && task.NextRun() <= now;
    if ((!is_due && task.progress.requested == task.progress.answered) ||
        !services.cluster.HoldsPool(FoldCase(task.pool))) {
        return std::nullopt;
    }
    return TaskRun{now, now, is_due, task.progress.requested, "", services.cluster.NodeId()};
}

void TaskService::WithTask(int64_t id, const std::function<void(Tracked &)> &change) {
    const Lock lock(mutex);
    if (const auto found = tasks.find(id); found != tasks.end()) {
        change(found->second);
    }
}

void TaskService::Enter(Tracked &task, Stage stage) {
    task.stage = stage;
    const auto key = std::to_string(task.definition->id);
    if (const auto report = task.Report()) {
        services.cluster.Report(TOPIC, key, ToJson(*report));
    } else {
        services.cluster.Withdraw(TOPIC, key);
    }
}

void TaskService::Review(Tracked &task) {
    if (task.stage != Stage::AT_REST) {
        return;
    }
    const auto &definition = *task.definition;
    task.timer = {};
    if (WantedRun(definition)) {
        Enter(task, Stage::PREPARING);
        services.scheduler.Housekeep("prepare task",
                                     [this, kept = task.definition](const auto &stop) { Prepare(*kept, stop); });
        return;
    }
    task.obstacle.clear();
    Enter(task, Stage::AT_REST);
    if (!definition.is_stopped && services.cluster.HoldsPool(FoldCase(definition.pool))) {
        task.timer = services.scheduler.At(definition.NextRun(), [this, id = definition.id] {
            WithTask(id, [&](Tracked &due) STOKER_REQUIRES(mutex) { Review(due); });
        });
    }
}

void TaskService::ReviewAfter(Tracked &task, Duration delay) {
    Enter(task, Stage::AT_REST);
    task.timer = services.scheduler.After(delay, [this, id = task.definition->id] {
        WithTask(id, [&](Tracked &due) STOKER_REQUIRES(mutex) { Review(due); });
    });
}

void TaskService::Prepare(const TaskDefinition &definition, const std::stop_token &stop) {
    std::string obstacle;
    try {
        // The worker that had the pool before may just have run it.
        if (services.cluster.IsShared()) {
            services.store.Reload(stop);
        }
        obstacle = FindObstacle(services, definition);
    } catch (const std::exception &error) {
        obstacle = ErrorText(error);
    }
    WithTask(definition.id, [&](Tracked &task) STOKER_REQUIRES(mutex) {
        task.obstacle = obstacle;
        auto run = WantedRun(*task.definition);
        if (task.definition.get() != &definition || !run) {
            Enter(task, Stage::AT_REST);
            Review(task);
        } else if (obstacle.empty()) {
            Submit(task);
        } else if (definition.progress.requested > definition.progress.answered) {
            // The statement that waits is told. The slot stays due, and no retry is spent.
            run->was_due = false;
            run->error = obstacle;
            Record(task, *run);
        } else {
            ReviewAfter(task, RETRY_DELAY);
        }
    });
}

void TaskService::Submit(Tracked &task) {
    const auto &queued = *task.definition;
    const auto run = std::make_shared<std::optional<TaskRun>>();
    const auto body = [this, id = queued.id, run](const std::stop_token &stop) {
        std::shared_ptr<const TaskDefinition> definition;
        WithTask(id, [&](Tracked &starting) STOKER_REQUIRES(mutex) {
            definition = starting.definition;
            Enter(starting, Stage::RUNNING);
        });
        *run = definition ? WantedRun(*definition) : std::nullopt;
        if (!*run || !TryRunTaskStatement(services, *definition, stop)) {
            run->reset();
            return TaskOutcome::CANCELLED;
        }
        return TaskOutcome::SUCCESS;
    };
    const auto on_end = [this, id = queued.id, run](const TaskRecord &record) {
        WithTask(id, [&](Tracked &ended) STOKER_REQUIRES(mutex) {
            if (!*run) {
                Enter(ended, Stage::AT_REST);
                Review(ended);
                return;
            }
            const bool is_cancelled = record.outcome == TaskOutcome::CANCELLED;
            (*run)->finished_at = record.finished_at;
            (*run)->error = is_cancelled ? "cancelled" : record.error;
            (*run)->was_due = (*run)->was_due && !is_cancelled;
            Record(ended, **run);
        });
    };
    task.handle = services.scheduler.Submit({.pool = queued.pool,
                                             .kind = "task",
                                             .target = QuoteNameIfNeeded(queued.name),
                                             .slots = queued.slots,
                                             .priority = queued.priority,
                                             .body = body,
                                             .on_end = on_end});
    Enter(task, Stage::QUEUED);
}

void TaskService::Record(Tracked &task, const TaskRun &run) {
    Enter(task, Stage::RECORDING);
    services.scheduler.Housekeep("record task", [this, kept = task.definition, run](const auto &stop) {
        Save(kept->name, kept->id, run, stop);
    });
}

void TaskService::Save(const std::string &name, int64_t id, const TaskRun &run, const std::stop_token &stop) {
    const auto edit = [&](const CatalogSnapshot &catalog) -> std::vector<CatalogChange> {
        const auto *current = catalog.FindTask(name);
        if (!current || current->id != id) {
            return {};
        }
        auto task = *current;
        task.progress = AfterRun(task, run);
        return {Put("record", std::move(task))};
    };
    try {
        services.store.Update(edit, stop);
    } catch (const std::exception &error) {
        LogFailure("could not record a task's run", error);
        WithTask(id, [&](Tracked &task) {
            task.timer = services.scheduler.After(RETRY_DELAY, [this, id, run] {
                WithTask(id, [&](Tracked &unsaved) STOKER_REQUIRES(mutex) { Record(unsaved, run); });
            });
        });
        return;
    }
    WithTask(id, [&](Tracked &task) STOKER_REQUIRES(mutex) {
        Enter(task, Stage::AT_REST);
        Review(task);
    });
}

void TaskService::Run(const AwaitTask &step, StatementContext &statement) {
    auto &cluster = services.cluster;
    const auto fail = [&](std::string_view reason) {
        throw SqlError("task {} {}", QuoteNameIfNeeded(step.name), reason);
    };
    do {
        const auto catalog = cluster.IsShared() ? services.store.Reload(statement.stop) : services.store.Current();
        const auto *task = catalog->FindTask(step.name);
        if (!task || task->id != step.task_id) {
            fail("has been dropped");
        } else if (const auto &progress = task->progress; progress.answered >= step.request) {
            if (!progress.error.empty()) {
                fail("failed: " + progress.error);
            }
            statement.rows.push_back(
                {std::string(ToString(TaskOutcome::SUCCESS)), std::to_string(progress.last_duration / 1ms)});
            return;
        } else if (const auto held = services.scheduler.HoldReason(task->pool)) {
            fail("will run once it can: " + *held);
        } else if (const auto pool = FoldCase(task->pool);
                   !cluster.HoldsPool(pool) && !cluster.HasWorkerFor(pool, statement.stop)) {
            fail("will run once it can: " + NoWorker(*task));
        }
    } while (SleepUnlessStopped(cluster.IsShared() ? 100ms : 2ms, statement.stop));
}

std::vector<ScheduledTaskStatus> TaskService::Status(const std::stop_token &stop) {
    const auto catalog = services.store.Current();
    if (catalog->tasks.empty()) {
        return {};
    }
    std::map<std::string, TaskReport> reports;
    ForEachReport(services.cluster.Reports(TOPIC, std::nullopt, stop), [&](const NodeReport &report) {
        if (report.alive) {
            reports[report.key] = FromJson<TaskReport>(report.body);
        }
    });
    const auto now = services.clock.Now();
    std::map<std::string, bool> has_worker;
    std::vector<ScheduledTaskStatus> statuses;
    for (const auto &[key, task] : catalog->tasks) {
        auto report = reports[std::to_string(task->id)];
        WithTask(task->id, [&](const Tracked &own) { report = own.Report().value_or(report); });
        const auto pool = FoldCase(task->pool);
        if (!has_worker.contains(pool)) {
            has_worker[pool] = services.cluster.HoldsPool(pool) || services.cluster.HasWorkerFor(pool, stop);
        }
        if (report.status.empty()) {
            report = task->is_stopped   ? TaskReport{"Disabled", "it is stopped. Run SYSTEM START TASK"}
                     : has_worker[pool] ? TaskReport{"Scheduled"}
                                        : TaskReport{"WaitingForWorker", NoWorker(*task)};
        }
        if (report.status == "Running" && report.waiting_for.empty()) {
            report.waiting_for = FindUserInTheWay(services, *task);
        }
        const auto next = task->NextRun();
        statuses.push_back({task, report.status, report.waiting_for,
                            task->is_stopped ? std::nullopt : std::optional(next),
                            task->is_stopped ? Duration::zero() : std::max(now - next, Duration::zero())});
    }
    return statuses;
}

} // namespace stoker
