#include "executor/scheduler/policy.hpp"

#include <algorithm>

namespace stoker {

Policy::Place Policy::Place::Of(int32_t priority, Duration waiting_since, uint64_t sequence) {
    return {waiting_since - priority * AGEING_STEP, sequence};
}

Policy::Obstacle Policy::Pool::LimitInTheWay() const {
    if (slot_limit == 0) {
        return Obstacle::SLOTS;
    }
    if (is_paused) {
        return Obstacle::PAUSE;
    }
    // A task that exceeds a limit by itself runs alone.
    if (line.empty() || running == 0) {
        return Obstacle::NONE;
    }
    const auto &first = *line.begin();
    if (used_slots + first.slots > slot_limit) {
        return Obstacle::SLOTS;
    }
    if (budget.max_threads && running >= *budget.max_threads) {
        return Obstacle::THREADS;
    }
    const bool fits = !budget.max_memory_bytes || (first.peak_bytes && unknown_peaks == 0 &&
                                                   expected_bytes + *first.peak_bytes <= *budget.max_memory_bytes);
    return fits ? Obstacle::NONE : Obstacle::MEMORY;
}

Policy::Policy(uint32_t max_running_tasks) : max_running_tasks(max_running_tasks) {}

template <class Change>
void Policy::Update(Pool &pool, Duration now, Change change) {
    if (pool.ready_since) {
        ready.erase(Place::Of(pool.priority, *pool.ready_since, pool.ready_sequence));
    }
    change();
    pool.obstacle = pool.LimitInTheWay();
    if (pool.line.empty() || !pool.budget.yield_for) {
        pool.yielding_since.reset();
    } else if (pool.obstacle == Obstacle::NONE && are_users_busy) {
        pool.yielding_since = pool.yielding_since.value_or(now);
        pool.obstacle = now < *pool.yielding_since + *pool.budget.yield_for ? Obstacle::USERS : Obstacle::NONE;
    }
    if (pool.line.empty() || pool.obstacle != Obstacle::NONE) {
        pool.ready_since.reset();
        return;
    }
    if (!pool.ready_since) {
        pool.ready_since = now;
        pool.ready_sequence = next_sequence++;
    }
    ready.emplace(Place::Of(pool.priority, *pool.ready_since, pool.ready_sequence), &pool);
}

void Policy::SetMaxRunningTasks(uint32_t count) {
    max_running_tasks = count;
}

void Policy::SetPool(const std::string &pool, uint32_t slot_limit, int32_t priority, Duration now) {
    auto &state = pools[pool];
    Update(state, now, [&] {
        state.slot_limit = slot_limit;
        state.priority = priority;
    });
}

void Policy::SetBudget(const std::string &pool, const PoolBudget &budget, Duration now) {
    auto &state = pools[pool];
    Update(state, now, [&] { state.budget = budget; });
    if (budget.yield_for) {
        yielding_pools[pool] = &state;
    } else {
        yielding_pools.erase(pool);
    }
}

void Policy::SetPaused(const std::string &pool, bool is_paused, Duration now) {
    auto &state = pools.at(pool);
    Update(state, now, [&] { state.is_paused = is_paused; });
}

void Policy::SetUsersBusy(bool are_busy, Duration now) {
    are_users_busy = are_busy;
    for (const auto &[name, pool] : yielding_pools) {
        Update(*pool, now, [] {});
    }
}

bool Policy::AnyYields() const {
    return std::ranges::any_of(yielding_pools,
                               [](const auto &pool) { return pool.second->obstacle == Obstacle::USERS; });
}

void Policy::RemovePool(const std::string &pool) {
    yielding_pools.erase(pool);
    pools.erase(pool);
}

void Policy::Enqueue(const std::string &pool, const Ticket &ticket, Duration now) {
    auto &state = pools.at(pool);
    Update(state, now, [&] { state.line.insert(ticket); });
}

void Policy::Withdraw(const std::string &pool, const Ticket &ticket, Duration now) {
    auto &state = pools.at(pool);
    Update(state, now, [&] { state.line.erase(ticket); });
}

std::optional<Policy::Start> Policy::StartNext(Duration now) {
    if (ready.empty() || running_tasks >= max_running_tasks) {
        return std::nullopt;
    }
    auto &pool = *ready.begin()->second;
    const auto ticket = *pool.line.begin();
    const Start start{ticket.id, now - pool.yielding_since.value_or(now)};
    Update(pool, now, [&] {
        pool.line.erase(pool.line.begin());
        pool.used_slots += ticket.slots;
        pool.running++;
        pool.expected_bytes += ticket.peak_bytes.value_or(0);
        pool.unknown_peaks += ticket.peak_bytes ? 0 : 1;
        pool.ready_since.reset();
        pool.yielding_since.reset();
    });
    running_tasks++;
    return start;
}

void Policy::Finish(const std::string &pool, const Ticket &ticket, Duration now) {
    auto &state = pools.at(pool);
    Update(state, now, [&] {
        state.used_slots -= ticket.slots;
        state.running--;
        state.expected_bytes -= ticket.peak_bytes.value_or(0);
        state.unknown_peaks -= ticket.peak_bytes ? 0 : 1;
    });
    running_tasks--;
}

const std::set<Policy::Ticket> &Policy::Line(const std::string &pool) const {
    return pools.at(pool).line;
}

} // namespace stoker
