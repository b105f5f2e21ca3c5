#pragma once

#include "common/thread_gate.hpp"
#include "common/time.hpp"

#include <functional>
#include <memory>

namespace stoker {

//! What one running task may use, and what it has used. The scheduler makes it, and the task's connections obey it and
//! fill it in. Thread-safe.
class TaskBudget {
public:
    //! While it lives, OfThisThread gives the budget, and the thread's CPU time counts.
    class Scope {
    public:
        explicit Scope(std::shared_ptr<TaskBudget> budget);
        Scope(const Scope &) = delete;
        ~Scope();

    private:
        const Duration cpu_before = CpuOfThisThread();
    };

    //! Null outside a task.
    static std::shared_ptr<TaskBudget> OfThisThread();
    static Duration CpuOfThisThread();

    //! `threads` is null without a limit. `yield_left` is how long it may still wait while `users_are_busy`.
    TaskBudget(std::shared_ptr<ThreadGate> threads, Duration yield_left, std::function<bool()> users_are_busy);

    //! Whether it has a limit that DuckDB's work must obey.
    [[nodiscard]] bool IsLimited() const { return threads || may_yield; }
    //! Call it between two pieces of work. It waits, in real time, for users' queries to end.
    void Yield(const std::stop_token &stop);
    [[nodiscard]] bool IsYielding() const { return is_yielding; }

    void AddCpu(Duration time) { cpu_us += time.count(); }
    [[nodiscard]] Duration Cpu() const { return Duration(cpu_us); }
    void NoteMemory(uint64_t size_bytes);
    [[nodiscard]] uint64_t PeakMemoryBytes() const { return peak_bytes; }

    const std::shared_ptr<ThreadGate> threads;

private:
    const std::function<bool()> users_are_busy;
    const bool may_yield;
    //! The task's threads wait one behind the other, so that the time counts once.
    Mutex yield_mutex;
    std::chrono::steady_clock::duration yield_left STOKER_GUARDED_BY(yield_mutex);
    std::atomic<bool> is_yielding{false};
    std::atomic<Duration::rep> cpu_us{0};
    std::atomic<uint64_t> peak_bytes{0};
};

} // namespace stoker
