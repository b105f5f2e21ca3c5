#include "executor/runtime/pool_reconciler.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "executor/scheduler/scheduler.hpp"

namespace stoker {

namespace {

PoolLimits LimitsOf(const PoolDefinition &pool) {
    PoolLimits limits{.max_concurrency = pool.max_concurrency,
                      .priority = pool.priority,
                      .timeout = pool.timeout,
                      .budget = {pool.max_threads, pool.max_memory_bytes, pool.yield_for},
                      // Users' queries wait for that work, whose transactions are short.
                      .may_pause = !FillsLocalCaches(pool.name)};
    if (pool.peak) {
        limits.limit_at = [peak = *pool.peak, off_peak = pool.max_concurrency](TimePoint time) {
            const auto phase = peak.hours.PhaseAt(time);
            return SlotLimit{phase.is_peak ? peak.concurrency : off_peak, phase.until};
        };
    }
    return limits;
}

} // namespace

void ReconcilePools(const CatalogSnapshot &before, const CatalogSnapshot &after, Scheduler &scheduler) {
    Diff(before.pools, after.pools, [&](const std::string &key, const auto *, const auto *pool) {
        if (pool) {
            scheduler.SetPool((*pool)->name, LimitsOf(**pool));
        } else {
            scheduler.RemovePool(key);
        }
    });
}

} // namespace stoker
