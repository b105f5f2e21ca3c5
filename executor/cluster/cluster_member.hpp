#pragma once

#include "catalog/pools/pool_assignment.hpp"
#include "executor/cluster/cluster.hpp"

#include <memory>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! What the definitions and this process's sessions ask of it. All names are keys, and no group is virtual.
struct Duties {
    std::vector<PoolNeed> pools;
    std::set<std::string> all_groups;
    std::set<std::string> own_groups;

    bool operator==(const Duties &) const = default;
};

//! The cluster as the runtime drives it.
class ClusterMember : public Cluster {
public:
    virtual void SetDuties(Duties duties) = 0;
    //! Call it once a second, from one thread: it heartbeats, renews leases and exchanges reports. Never throws.
    virtual void Tick(const std::stop_token &stop) = 0;
    //! Gives up the leases, so that others need not wait for them to run out. Never throws.
    virtual void Leave() = 0;
};

std::unique_ptr<ClusterMember> MakePrivateCluster(bool is_worker, std::function<TimePoint()> now);

//! A pool is handed to another worker only once `is_running_in` says that nothing runs in it here.
//! `former_node` is removed from the store, where it would pass for a process that died.
std::unique_ptr<ClusterMember> MakeSharedCluster(duckdb::DatabaseInstance &database, std::string store, bool is_worker,
                                                 std::string former_node,
                                                 std::function<bool(const std::string &pool)> is_running_in);

//! The host, the process id and a random part, since ids are reused and one process can open several databases.
std::string NewNodeId();

} // namespace stoker
