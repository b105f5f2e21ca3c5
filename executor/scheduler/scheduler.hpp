#pragma once

#include "executor/scheduler/clock.hpp"
#include "executor/scheduler/pool_limits.hpp"
#include "executor/scheduler/scheduler_status.hpp"
#include "executor/scheduler/task.hpp"

#include <cstddef>
#include <limits>
#include <memory>
#include <vector>

namespace stoker {

class Dispatcher;
class TimerThread;

//! Refers to a submitted task. Dropping it leaves the task alone. Safe to use after the task or the scheduler has gone.
class TaskHandle {
public:
    TaskHandle() = default;
    TaskHandle(std::weak_ptr<Dispatcher> dispatcher, uint64_t id);

    //! Takes the task out of the queue, or asks it to stop. Does not wait, but runs the body's stop callbacks.
    void Cancel() const;
    //! True if the task had not started, and now never will.
    [[nodiscard]] bool CancelIfQueued() const;
    //! A sentence that says why it is queued or has paused. Empty while it works.
    [[nodiscard]] std::string WaitReason() const;
    //! False for a default handle, and for a task that was refused because the scheduler has shut down.
    explicit operator bool() const { return id != 0; }

private:
    std::weak_ptr<Dispatcher> dispatcher;
    uint64_t id = 0;
};

//! Cancels its timer when destroyed or assigned to. That never blocks, so it is safe under any lock and inside the
//! callback; the price is that a callback which is just starting can still run. It must check its owner's state.
class [[nodiscard]] Timer {
public:
    Timer() = default;
    Timer(std::weak_ptr<TimerThread> thread, uint64_t id);
    Timer(Timer &&other) noexcept;
    Timer &operator=(Timer &&other) noexcept;
    ~Timer();

private:
    std::weak_ptr<TimerThread> thread;
    uint64_t id = 0;
};

//! Runs all background work. Thread-safe, and it holds no lock while it calls out.
//! A waiting task holds no thread. Threads start when first needed and are reused.
class Scheduler {
public:
    static constexpr uint32_t DEFAULT_MAX_RUNNING_TASKS = 16;
    //! For each pool, so that a busy pool does not push out a quiet one's record.
    static constexpr size_t HISTORY_PER_POOL = 1000;
    static constexpr size_t ALL = std::numeric_limits<size_t>::max();

    //! The clock must outlive the scheduler. Each of its threads calls `on_thread_start` before anything else.
    explicit Scheduler(Clock &clock, const std::function<void()> &on_thread_start = nullptr);
    ~Scheduler();
    Scheduler(const Scheduler &) = delete;
    Scheduler &operator=(const Scheduler &) = delete;

    //! Creates a pool or changes its limits. Running tasks finish.
    void SetPool(const std::string &name, PoolLimits limits);
    //! Cancels the pool's queued tasks. Running ones finish.
    void RemovePool(const std::string &name);
    //! The cap over all pools.
    void SetMaxRunningTasks(uint32_t count);
    //! For a checkpoint. Meanwhile the pools that may pause start nothing, and the scheduler does not count as idle.
    void SetPaused(bool is_paused);
    //! Says whether users' queries are running, for the pools that yield. It must take no lock.
    void SetUserSignal(std::function<bool()> are_busy);
    //! If the pool can start nothing now because its limit is 0: a sentence that says so, and what to do.
    [[nodiscard]] std::optional<std::string> HoldReason(const std::string &pool) const;

    //! A task for an unknown pool fails. After Shutdown() has begun the task is dropped, `on_end` and all.
    TaskHandle Submit(Task task);
    //! Short upkeep that no user's limit may hold back. It is outside pools, the cap and the history.
    TaskHandle Housekeep(std::string kind, std::function<void(std::stop_token)> body);

    //! Fires once the calendar reaches `time`, following its jumps. All timers share one thread: be quick.
    Timer At(TimePoint time, std::function<void()> callback);
    //! Fires once `delay` has passed, whatever the calendar does. Never inside this call.
    Timer After(Duration delay, std::function<void()> callback);

    //! Hears of every ended task, housekeeping included, after its `on_end`. Replaces the last listener.
    void SetListener(std::function<void(const TaskRecord &)> listener);

    [[nodiscard]] std::vector<PoolStatus> Pools() const;
    //! Pool by pool: all running tasks, then waiting ones in the order that they will start.
    [[nodiscard]] std::vector<TaskStatus> Queue(size_t max_waiting_per_pool = ALL) const;
    //! In the order that they ended.
    [[nodiscard]] std::vector<TaskRecord> History(size_t max_per_pool = ALL) const;

    //! Waits until nothing runs, nothing can start and no timer is due. False if `patience`, in real time, runs out.
    bool WaitUntilIdle(Duration patience = std::chrono::minutes(1));
    //! Cancels every task, runs their `on_end`, drops the timers and joins the threads. Final, and safe to repeat.
    void Shutdown();

private:
    std::shared_ptr<TimerThread> timers;
    std::shared_ptr<Dispatcher> dispatcher;
};

} // namespace stoker
