#pragma once

#include "executor/cache/cache_stats.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/cluster/pool_reports.hpp"
#include "executor/lookup/lookup_status.hpp"
#include "executor/tasks/task_service.hpp"
#include "executor/views/control/view_status.hpp"
#include "executor/warmup/warm_up_status.hpp"

namespace stoker {

class Runtime;

//! The structs behind the system tables, read at about one time.
struct StatusSnapshot {
    TimePoint now;
    std::string node;
    //! Why the store cannot be reached, or empty.
    std::string store_error;
    //! Why this process is not ready for queries, or empty.
    std::string not_ready;
    std::vector<NodeStatus> nodes;
    std::vector<PoolTotals> pools;
    std::vector<ViewStatus> views;
    std::vector<ScheduledTaskStatus> tasks;
    WarmUpStatus warm_up;
    //! This process's own, by group name.
    std::map<std::string, CacheStats> caches;
    std::vector<LookupIndexStatus> lookups;
};

StatusSnapshot ReadStatus(Runtime &runtime, const std::stop_token &stop);

//! Empty once it is ready. Answers from memory.
std::string WhyNotReady(Runtime &runtime);

} // namespace stoker
