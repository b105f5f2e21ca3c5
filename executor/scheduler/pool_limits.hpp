#pragma once

#include "common/time.hpp"

#include <cstdint>
#include <functional>
#include <optional>

namespace stoker {

//! The number of slots that a pool has from some instant on.
struct SlotLimit {
    uint32_t slots = 0;
    //! When to ask again.
    TimePoint until = TimePoint::max();
};

//! What a pool's running tasks may use together. Nothing means no limit.
struct PoolBudget {
    std::optional<uint32_t> max_threads;
    std::optional<uint64_t> max_memory_bytes;
    //! How long each task waits, in all, for users' queries.
    std::optional<Duration> yield_for;
};

struct PoolLimits {
    uint32_t max_concurrency = 1;
    //! Decides between pools while the global cap is reached.
    int32_t priority = 0;
    //! Counts from a task's start. A change applies to tasks that start afterwards.
    std::optional<Duration> timeout;
    //! If set, it overrides `max_concurrency` by the time of day. Must be pure.
    std::function<SlotLimit(TimePoint)> limit_at;
    PoolBudget budget;
    //! Whether Scheduler::SetPaused applies to it.
    bool may_pause = true;
};

} // namespace stoker
