#pragma once

#include "analyzer/tasks/task_steps.hpp"
#include "catalog/tasks/task_definition.hpp"
#include "common/mutex.hpp"
#include "executor/scheduler/scheduler.hpp"
#include "executor/tasks/task_services.hpp"

namespace stoker {

struct CatalogSnapshot;
struct StatementContext;
struct TaskReport;

struct ScheduledTaskStatus {
    std::shared_ptr<const TaskDefinition> task;
    //! Spelled as a view's is.
    std::string status;
    std::string waiting_for;
    std::optional<TimePoint> next_run_time;
    //! How long a run has been due and not done.
    Duration overdue{0};
};

//! Runs the tasks whose pools this process holds. Requests and outcomes pass through the store. Thread-safe.
class TaskService {
public:
    explicit TaskService(const TaskServices &services);

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    void Run(const AwaitTask &step, StatementContext &statement);
    //! In order of name. With a shared store it asks for the other processes' reports.
    std::vector<ScheduledTaskStatus> Status(const std::stop_token &stop);

private:
    //! A run goes through these in order: its databases are looked for, it waits in its pool, runs, and is recorded.
    enum class Stage { AT_REST, PREPARING, QUEUED, RUNNING, RECORDING };

    struct Tracked {
        [[nodiscard]] std::optional<TaskReport> Report() const;

        std::shared_ptr<const TaskDefinition> definition;
        Stage stage = Stage::AT_REST;
        std::string obstacle;
        Timer timer;
        TaskHandle handle;
    };

    void Follow(const TaskDefinition *before, const std::shared_ptr<const TaskDefinition> &after);
    void Review(Tracked &task) STOKER_REQUIRES(mutex);
    void ReviewAfter(Tracked &task, Duration delay) STOKER_REQUIRES(mutex);
    void Enter(Tracked &task, Stage stage) STOKER_REQUIRES(mutex);
    void Submit(Tracked &task) STOKER_REQUIRES(mutex);
    void Record(Tracked &task, const TaskRun &run) STOKER_REQUIRES(mutex);
    //! What a run that starts now would serve. Nothing if none is wanted.
    [[nodiscard]] std::optional<TaskRun> WantedRun(const TaskDefinition &task) const;
    //! Calls `change` under the lock, unless the task has been dropped.
    void WithTask(int64_t id, const std::function<void(Tracked &)> &change) STOKER_EXCLUDES(mutex);

    void Prepare(const TaskDefinition &definition, const std::stop_token &stop);
    void Save(const std::string &name, int64_t id, const TaskRun &run, const std::stop_token &stop);

    const TaskServices services;
    Mutex mutex;
    std::map<int64_t, Tracked> tasks STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
