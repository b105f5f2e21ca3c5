#pragma once

#include "executor/cluster/pool_services.hpp"
#include "executor/lookup/lookup_services.hpp"
#include "executor/source/sources.hpp"
#include "executor/tasks/task_services.hpp"
#include "executor/views/view_services.hpp"
#include "executor/warmup/warm_up_services.hpp"

#include <filesystem>

namespace stoker {

//! The runtime's shared parts. Each service is handed those that it uses.
//! A service's constructor runs no SQL: it may be called while DuckDB holds its list of connections locked.
struct ServiceContext {
    [[nodiscard]] PoolServices ForPools() const { return {clock, scheduler, cluster}; }
    [[nodiscard]] ViewServices ForViews() const {
        return {clock, scheduler, connections, databases, store, cluster, feed, sources};
    }
    [[nodiscard]] TaskServices ForTasks() const { return {clock, scheduler, connections, databases, store, cluster}; }
    [[nodiscard]] WarmUpServices ForWarmUp() const {
        return {clock, scheduler, connections, store, cluster, feed, sources.remote, caches, settings};
    }
    [[nodiscard]] LookupServices ForLookups() const {
        return {clock, scheduler, connections, databases, store, cluster, feed, scratch_directory};
    }

    Clock &clock;
    Scheduler &scheduler;
    Connections &connections;
    Databases &databases;
    Store &store;
    Cluster &cluster;
    LakeFeed &feed;
    Sources &sources;
    GroupCaches &caches;
    const Settings &settings;
    //! For lookup files. It may not exist yet, and other processes may share it. Empty when DuckDB forbids local files.
    std::filesystem::path scratch_directory;
};

} // namespace stoker
