#pragma once

#include "common/task_budget.hpp"
#include "executor/scheduler/memory_peaks.hpp"
#include "executor/scheduler/policy.hpp"
#include "executor/scheduler/pool_limits.hpp"
#include "executor/scheduler/scheduler_status.hpp"
#include "executor/scheduler/task_history.hpp"
#include "executor/scheduler/timer_thread.hpp"

namespace stoker {

//! Carries tasks from the queue to worker threads, as the Policy decides. See Scheduler for the contracts.
//! Its lock may be held while it calls the timer thread or the clock, or reads the users' signal, and never while it
//! calls anything else.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
public:
    Dispatcher(Clock &clock, std::shared_ptr<TimerThread> timers, std::function<void()> on_thread_start);

    void SetPool(const std::string &name, PoolLimits limits);
    void RemovePool(const std::string &name);
    void SetMaxRunningTasks(uint32_t count);
    void SetPaused(bool value);
    void SetUserSignal(std::function<bool()> are_busy);
    void SetListener(std::function<void(const TaskRecord &)> listener);

    //! Both return 0 once it is stopping.
    TaskId Submit(Task task);
    TaskId SubmitHousekeeping(Task task);
    bool CancelIfQueued(TaskId id);
    void Cancel(TaskId id);

    [[nodiscard]] std::optional<std::string> HoldReason(const std::string &name) const;
    [[nodiscard]] std::string WaitReason(TaskId id) const;
    [[nodiscard]] std::vector<PoolStatus> Pools() const;
    [[nodiscard]] std::vector<TaskStatus> Queue(size_t max_waiting_per_pool) const;
    [[nodiscard]] std::vector<TaskRecord> History(size_t max_per_pool) const;

    //! Once idle, returns a number that differs if any task has started or ended since. Nothing at the deadline.
    std::optional<uint64_t> WaitUntilIdle(RealDeadline deadline);
    void Shutdown();

private:
    struct Pool {
        [[nodiscard]] SlotLimit LimitAt(TimePoint time) const;
        void ShareThreads() const;

        std::string key;
        std::string name;
        PoolLimits limits;
        Policy *policy = nullptr;
        //! A removed pool stays, unseen, until its running tasks have ended.
        bool is_removed = false;
        //! Ids count up, so the first has waited longest.
        std::set<TaskId> waiting;
        std::set<TaskId> running;
        //! Tasks that hold slots: the running ones, and those whose `on_end` is running.
        size_t slot_holders = 0;
        OutcomeCounts ended{};
        MemoryPeaks peaks;
        std::shared_ptr<ThreadGate> threads = std::make_shared<ThreadGate>();
    };

    struct Entry {
        Task task;
        Pool *pool = nullptr;
        Policy::Ticket ticket;
        TimePoint queued_at;
        Duration queued_uptime{0};
        //! Differs from `queued_uptime` for a task that inherited its place.
        Duration waiting_since{0};
        std::optional<TimePoint> started_at;
        std::stop_source stop{std::nostopstate};
        uint64_t timeout_timer = 0;
        bool has_timed_out = false;
        //! Null until it starts.
        std::shared_ptr<TaskBudget> budget;
    };

    //! A task that ended without running, whose `on_end` has yet to be called.
    struct Unstarted {
        Task task;
        TaskRecord record;
    };

    void Work();
    void Run(std::unique_lock<std::mutex> &lock, Entry &entry);
    void TimeOut(TaskId id);
    void ReportUnstarted();
    void Report(Task task, const TaskRecord &record);

    // The rest need the lock.
    TaskId Enqueue(Pool &pool, Task &task);
    void Dispatch();
    void DispatchAt(const TimerThread::Trigger &trigger, uint64_t &timer);
    void Start(Entry &entry, Duration yielded);
    void ApplyLimits();
    void EndInQueue(TaskId id);
    void Postpone(Task task, TaskRecord record);
    TaskRecord Record(const Entry &entry, TaskOutcome outcome, std::string error);
    void ForgetIfRemoved(Pool &pool);
    [[nodiscard]] const Pool *FindPool(const std::string &name) const;

    //! The task whose `on_end` this thread is running.
    static thread_local const Entry *ending_entry;

    Clock &clock;
    std::shared_ptr<TimerThread> timers;
    std::function<void()> on_thread_start;

    mutable std::mutex mutex;
    Policy user_policy;
    Policy housekeeping_policy;
    std::map<std::string, Pool> pools;
    Pool housekeeping;
    std::unordered_map<TaskId, Entry> entries;
    TaskId next_id = 1;
    TaskHistory history;
    std::shared_ptr<const std::function<void(const TaskRecord &)>> listener;

    //! The stretch of the calendar in which the policy's slot limits are right.
    TimePoint limits_from = TimePoint::min();
    TimePoint limits_until = TimePoint::max();
    uint64_t limits_timer = 0;
    uint64_t worker_retry_timer = 0;
    uint64_t yield_timer = 0;
    std::function<bool()> users_are_busy;

    std::deque<Unstarted> unstarted;
    //! Started tasks that no worker has picked up yet.
    std::deque<TaskId> handed_over;
    std::vector<std::thread> workers;
    size_t idle_workers = 0;
    std::condition_variable work_arrived;

    //! Tasks that have left the queue and whose `on_end` has not returned.
    size_t unsettled = 0;
    uint64_t settled = 0;
    std::condition_variable went_idle;
    bool is_paused = false;
    bool is_stopping = false;
};

} // namespace stoker
