#include "catalog/pools/pool_assignment.hpp"

#include <utility>

namespace stoker {

PoolHolders AssignPools(const std::vector<PoolNeed> &needs, const Workers &workers, const PoolHolders &holders) {
    PoolHolders assigned;
    std::map<std::string, int> loads;
    const auto assign = [&](const PoolNeed &need, const std::string &worker) {
        assigned[need.pool] = worker;
        loads[worker] += need.counts_as_load ? 1 : 0;
    };
    const auto least_loaded = [&](const PoolNeed &need) {
        const std::string *best = nullptr;
        for (const auto &[worker, groups] : workers) {
            if (need.IsMetBy(groups) && (!best || loads[worker] < loads[*best])) {
                best = &worker;
            }
        }
        return best;
    };

    for (const auto &need : needs) {
        const auto holder = holders.find(need.pool);
        const auto worker = holder == holders.end() ? workers.end() : workers.find(holder->second);
        if (worker != workers.end() && need.IsMetBy(worker->second)) {
            assign(need, worker->first);
        }
    }
    for (const auto &need : needs) {
        if (const auto *worker = assigned.contains(need.pool) ? nullptr : least_loaded(need)) {
            assign(need, *worker);
        }
    }
    // Each move evens out two loads, so this ends.
    for (bool moved = true; std::exchange(moved, false);) {
        for (const auto &need : needs) {
            const auto *worker = need.counts_as_load ? least_loaded(need) : nullptr;
            if (worker && loads[assigned[need.pool]] >= loads[*worker] + 2) {
                loads[assigned[need.pool]]--;
                assign(need, *worker);
                moved = true;
            }
        }
    }
    return assigned;
}

} // namespace stoker
