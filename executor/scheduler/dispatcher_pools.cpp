// The Dispatcher's pools: their limits and their status. dispatcher.cpp has the life of a task.

#include "common/sql_text.hpp"
#include "executor/scheduler/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {

SlotLimit Dispatcher::Pool::LimitAt(TimePoint time) const {
    return limits.limit_at ? limits.limit_at(time) : SlotLimit{limits.max_concurrency};
}

void Dispatcher::Pool::ShareThreads() const {
    if (limits.budget.max_threads) {
        threads->SetLimit(*limits.budget.max_threads, static_cast<uint32_t>(running.size()));
    }
}

void Dispatcher::SetPool(const std::string &name, PoolLimits limits) {
    const auto key = FoldCase(name);
    std::scoped_lock lock(mutex);
    auto &pool = pools[key];
    pool.key = key;
    pool.name = name;
    pool.limits = std::move(limits);
    pool.policy = &user_policy;
    pool.is_removed = false;
    pool.ShareThreads();
    user_policy.SetBudget(key, pool.limits.budget, clock.Uptime());
    if (pool.limits.limit_at) {
        ApplyLimits();
    } else {
        user_policy.SetPool(key, pool.limits.max_concurrency, pool.limits.priority, clock.Uptime());
    }
    user_policy.SetPaused(key, is_paused && pool.limits.may_pause, clock.Uptime());
    Dispatch();
}

void Dispatcher::RemovePool(const std::string &name) {
    std::scoped_lock lock(mutex);
    const auto found = pools.find(FoldCase(name));
    if (found == pools.end()) {
        return;
    }
    auto &pool = found->second;
    while (!pool.waiting.empty()) {
        EndInQueue(*pool.waiting.begin());
    }
    pool.is_removed = true;
    ForgetIfRemoved(pool);
}

void Dispatcher::ForgetIfRemoved(Pool &pool) {
    if (pool.is_removed && pool.slot_holders == 0) {
        history.Retire(pool.key);
        user_policy.RemovePool(pool.key);
        pools.erase(pools.find(pool.key));
    }
}

void Dispatcher::SetMaxRunningTasks(uint32_t count) {
    std::scoped_lock lock(mutex);
    user_policy.SetMaxRunningTasks(count);
    Dispatch();
}

void Dispatcher::SetPaused(bool value) {
    std::scoped_lock lock(mutex);
    is_paused = value;
    for (const auto &[key, pool] : pools) {
        user_policy.SetPaused(key, is_paused && pool.limits.may_pause, clock.Uptime());
    }
    Dispatch();
    went_idle.notify_all();
}

void Dispatcher::ApplyLimits() {
    const auto now = clock.Now();
    limits_from = TimePoint::min();
    limits_until = TimePoint::max();
    for (const auto &[key, pool] : pools) {
        if (pool.limits.limit_at) {
            const auto limit = pool.limits.limit_at(now);
            user_policy.SetPool(key, limit.slots, pool.limits.priority, clock.Uptime());
            limits_from = now;
            limits_until = std::min(limits_until, limit.until);
        }
    }
    if (limits_from == now) {
        DispatchAt({.at_time = limits_until, .before_time = limits_from}, limits_timer);
    }
}

const Dispatcher::Pool *Dispatcher::FindPool(const std::string &name) const {
    const auto found = pools.find(FoldCase(name));
    return found == pools.end() || found->second.is_removed ? nullptr : &found->second;
}

std::optional<std::string> Dispatcher::HoldReason(const std::string &name) const {
    std::scoped_lock lock(mutex);
    const auto *pool = FindPool(name);
    if (!pool || pool->LimitAt(clock.Now()).slots > 0) {
        return std::nullopt;
    }
    const auto *option = pool->limits.max_concurrency == 0 ? "MAX_CONCURRENCY" : "PEAK_CONCURRENCY";
    return fmt::format(
        "execution pool \"{0}\" is held by {1} = 0. Release it with ALTER EXECUTION POOL {2} SET {1} = 1", pool->name,
        option, QuoteNameIfNeeded(pool->name));
}

std::string Dispatcher::WaitReason(TaskId id) const {
    constexpr const char *YIELDS = "users' queries are running, and execution pool \"{}\" yields to them";
    std::scoped_lock lock(mutex);
    const auto found = entries.find(id);
    if (found == entries.end() || found->second.pool == &housekeeping) {
        return {};
    }
    const auto &entry = found->second;
    const auto &name = entry.pool->name;
    if (entry.started_at) {
        return entry.budget->IsYielding() ? fmt::format(YIELDS, name) : "";
    }
    switch (user_policy.ObstacleIn(entry.pool->key)) {
    case Policy::Obstacle::SLOTS:
        return fmt::format("execution pool \"{}\" has no free slot", name);
    case Policy::Obstacle::THREADS:
        return fmt::format("execution pool \"{}\" is using its MAX_THREADS", name);
    case Policy::Obstacle::MEMORY:
        return fmt::format("the next task of execution pool \"{}\" may not fit in its MAX_MEMORY", name);
    case Policy::Obstacle::USERS:
        return fmt::format(YIELDS, name);
    case Policy::Obstacle::PAUSE:
        return "a checkpoint that reclaims deleted rows goes first";
    case Policy::Obstacle::NONE:
        break;
    }
    return "this process is running stoker_max_background_tasks tasks";
}

std::vector<PoolStatus> Dispatcher::Pools() const {
    std::scoped_lock lock(mutex);
    std::vector<PoolStatus> statuses;
    for (const auto &[key, pool] : pools) {
        if (pool.is_removed) {
            continue;
        }
        PoolStatus status{.name = pool.name,
                          .slot_limit = pool.LimitAt(clock.Now()).slots,
                          .running = pool.running.size(),
                          .queued = pool.waiting.size(),
                          .ended = pool.ended};
        for (const auto id : pool.running) {
            status.used_slots += entries.at(id).ticket.slots;
        }
        if (!pool.waiting.empty()) {
            status.oldest_wait = clock.Uptime() - entries.at(*pool.waiting.begin()).queued_uptime;
        }
        statuses.push_back(std::move(status));
    }
    return statuses;
}

std::vector<TaskStatus> Dispatcher::Queue(size_t max_waiting_per_pool) const {
    std::scoped_lock lock(mutex);
    std::vector<TaskStatus> statuses;
    const auto add = [&](TaskId id) {
        const auto &entry = entries.at(id);
        statuses.push_back({entry.pool->name, entry.task.kind, entry.task.target, entry.ticket.slots,
                            entry.task.priority, entry.queued_at, entry.started_at});
    };
    for (const auto &[key, pool] : pools) {
        std::ranges::for_each(pool.running, add);
        size_t count = 0;
        for (const auto &ticket : user_policy.Line(key)) {
            if (count++ == max_waiting_per_pool) {
                break;
            }
            add(ticket.id);
        }
    }
    return statuses;
}

std::vector<TaskRecord> Dispatcher::History(size_t max_per_pool) const {
    std::scoped_lock lock(mutex);
    return history.Newest(max_per_pool);
}

} // namespace stoker
