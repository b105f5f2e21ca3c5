#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace stoker {

//! A pool that needs a worker. All names here are keys.
struct PoolNeed {
    std::string pool;
    //! Only a worker that serves this group may hold the pool.
    std::optional<std::string> group;
    //! False for a pool that seldom runs a view, so that holding it does not count as load.
    bool counts_as_load = true;

    [[nodiscard]] bool IsMetBy(const std::set<std::string> &served_groups) const {
        return !group || served_groups.contains(*group);
    }
    bool operator==(const PoolNeed &) const = default;
};

//! The groups that each live worker serves, by its node id.
using Workers = std::map<std::string, std::set<std::string>>;
//! A node id for each pool.
using PoolHolders = std::map<std::string, std::string>;

//! Who should hold each pool. A pool stays with its holder unless another worker has two fewer; one that no worker may
//! hold is left out. Pure, so workers that see the same rows agree without talking.
PoolHolders AssignPools(const std::vector<PoolNeed> &needs, const Workers &workers, const PoolHolders &holders);

} // namespace stoker
