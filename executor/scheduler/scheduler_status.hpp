#pragma once

#include "executor/scheduler/task.hpp"

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace stoker {

//! Indexed by TaskOutcome.
using OutcomeCounts = std::array<uint64_t, TASK_OUTCOMES.size()>;

struct PoolStatus {
    std::string name;
    //! The limit in force now, which peak hours can change.
    uint32_t slot_limit = 0;
    uint64_t running = 0;
    uint64_t used_slots = 0;
    uint64_t queued = 0;
    Duration oldest_wait{0};
    //! Since this process started.
    OutcomeCounts ended{};
};

//! A task that is running or waiting.
struct TaskStatus {
    std::string pool;
    std::string kind;
    std::string target;
    uint32_t slots = 1;
    int32_t priority = 0;
    TimePoint queued_at;
    //! Empty while it waits.
    std::optional<TimePoint> started_at;
};

} // namespace stoker
