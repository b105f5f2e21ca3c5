#include "executor/scheduler/policy.hpp"

namespace stoker {

Policy::Place Policy::Place::Of(int32_t priority, Duration waiting_since, uint64_t sequence) {
    return {waiting_since - priority * AGEING_STEP, sequence};
}

bool Policy::Pool::CanStart() const {
    if (line.empty() || slot_limit == 0) {
        return false;
    }
    // A task that is wider than a lowered limit runs alone.
    return used_slots == 0 || used_slots + line.begin()->slots <= slot_limit;
}

Policy::Policy(uint32_t max_running_tasks) : max_running_tasks(max_running_tasks) {}

template <class Change>
void Policy::Update(Pool &pool, Duration now, Change change) {
    if (pool.ready_since) {
        ready.erase(Place::Of(pool.priority, *pool.ready_since, pool.ready_sequence));
    }
    change();
    if (!pool.CanStart()) {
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

void Policy::RemovePool(const std::string &pool) {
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

std::optional<TaskId> Policy::StartNext(Duration now) {
    if (ready.empty() || running_tasks >= max_running_tasks) {
        return std::nullopt;
    }
    auto &pool = *ready.begin()->second;
    const auto ticket = *pool.line.begin();
    Update(pool, now, [&] {
        pool.line.erase(pool.line.begin());
        pool.used_slots += ticket.slots;
        pool.ready_since.reset();
    });
    running_tasks++;
    return ticket.id;
}

void Policy::Finish(const std::string &pool, uint32_t slots, Duration now) {
    auto &state = pools.at(pool);
    Update(state, now, [&] { state.used_slots -= slots; });
    running_tasks--;
}

const std::set<Policy::Ticket> &Policy::Line(const std::string &pool) const {
    return pools.at(pool).line;
}

} // namespace stoker
