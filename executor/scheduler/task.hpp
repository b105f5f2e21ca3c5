#pragma once

#include "common/time.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace stoker {

enum class TaskOutcome { SUCCESS, SKIPPED, FAILED, CANCELLED };
inline constexpr std::array TASK_OUTCOMES = {TaskOutcome::SUCCESS, TaskOutcome::SKIPPED, TaskOutcome::FAILED,
                                             TaskOutcome::CANCELLED};

//! As `system.execution_history` spells it.
std::string_view ToString(TaskOutcome outcome);

//! How one task ended.
struct TaskRecord {
    //! Empty for housekeeping.
    std::string pool;
    std::string kind;
    std::string target;
    TaskOutcome outcome = TaskOutcome::SUCCESS;
    TimePoint queued_at;
    //! Empty if it ended in the queue.
    std::optional<TimePoint> started_at;
    TimePoint finished_at;
    //! Set when it failed, which includes running past its pool's timeout.
    std::string error;
    //! How a task that succeeded did its work, if it says.
    std::string method;
    //! These two are empty if it never ran.
    std::optional<Duration> cpu;
    std::optional<uint64_t> peak_memory_bytes;
};

struct Task {
    //! In any letter case.
    std::string pool;
    //! For people: what the work is ("refresh") and what it is done to ("lake.main.sales").
    std::string kind;
    std::string target;
    uint32_t slots = 1;
    int32_t priority = 0;
    //! When submitted from another task's `on_end`, takes that task's place in line, so that a parent's children
    //! go before its peers. Never set it on work that can submit itself again: that would starve the pool.
    bool inherits_place = false;
    //! Runs on a worker thread and must end soon after a stop is requested. A throw is a failure with what() as its
    //! error, so keep that readable and free of credentials. After Cancel(), a throw counts as cancelled.
    std::function<TaskOutcome(std::stop_token)> body;
    //! Optional and quick. Runs once for every ending, before the slots are given away, and may call the scheduler.
    //! It never runs inside Submit() or Cancel(), so their callers may hold a lock that it takes.
    std::function<void(const TaskRecord &)> on_end;
    //! Optional. Gives TaskRecord::method once `body` has succeeded. It runs under the scheduler's lock.
    std::function<std::string()> method;
};

} // namespace stoker
