#include "executor/runtime/duties.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "common/sql_text.hpp"

namespace stoker {

Duties DutiesOf(const CatalogSnapshot &catalog, const std::vector<std::string> &session_groups) {
    const auto active_key = [&](const std::string &name) {
        const auto *group = catalog.FindGroup(name);
        return group ? group->ActiveKey() : FoldCase(name);
    };
    Duties duties;
    for (const auto &[key, group] : catalog.groups) {
        if (!group->IsVirtual()) {
            duties.all_groups.insert(key);
        }
    }
    for (const auto &name : session_groups) {
        duties.own_groups.insert(active_key(name));
        if (const auto *group = catalog.FindGroup(name); group && group->IsVirtual()) {
            duties.own_groups.insert(group->members->standby);
        }
    }
    for (const auto &[key, pool] : catalog.pools) {
        const auto group = pool->compute_group ? std::optional(active_key(*pool->compute_group)) : std::nullopt;
        duties.pools.push_back({key, group, !FillsLocalCaches(key)});
    }
    // Users' pools are dealt out first: the built-in ones are more often idle.
    std::ranges::stable_partition(duties.pools, [](const PoolNeed &need) { return !IsBuiltInPool(need.pool); });
    return duties;
}

} // namespace stoker
