#pragma once

#include "common/mutex.hpp"
#include "executor/cache/cache_stats.hpp"
#include "executor/warmup/job_progress.hpp"

#include <condition_variable>
#include <set>
#include <stop_token>

namespace stoker {

class Cluster;
struct CatalogSnapshot;

//! By group.
using GroupStats = std::map<std::string, CacheStats>;

//! By lake, the snapshot up to which every job has noted what it owes.
using LakeCursor = std::map<std::string, int64_t>;

//! What one process says about its part in warm-up.
struct NodeProgress {
    //! Empty for this process.
    std::string node;
    LakeCursor cursor;
    //! The groups that it serves but cannot fetch for, and why.
    std::map<std::string, std::string> idle_groups;
    //! By job and then group.
    std::map<int64_t, std::map<std::string, JobProgress>> jobs;
    std::set<std::string> served_groups;
    GroupStats caches;
};

//! One reading of every live process.
struct ClusterProgress {
    //! This process is the first.
    std::vector<NodeProgress> nodes;
    //! By group, when a process that has since died was last seen.
    std::map<std::string, TimePoint> last_seen;
};

//! Where jobs post their progress, and where statuses and waits read it, for this process and through the cluster for
//! the others. Thread-safe. It calls nothing back, so it may be used under any lock.
class ProgressBoard {
public:
    explicit ProgressBoard(Cluster &cluster) : cluster(cluster) {}

    void Post(int64_t job, const std::string &group, JobProgress progress);
    void Erase(int64_t job, const std::string &group);
    //! Stops telling others of an ended job. This process still shows how far it got.
    void Retire(int64_t job);
    void Forget(int64_t job);

    //! Post each job's progress first: a reader must never see a cursor without what it made the jobs owe.
    void SetCursor(LakeCursor cursor);
    void SetIdleGroups(std::map<std::string, std::string> idle_groups);
    //! For the other processes. This one reads its own afresh.
    void ReportCaches(GroupStats caches);
    [[nodiscard]] LakeCursor Cursor() const;

    //! Of one job or all. With a shared store it asks PostgreSQL.
    [[nodiscard]] ClusterProgress Read(std::optional<int64_t> job, const CatalogSnapshot &catalog,
                                       const std::stop_token &stop) const;
    [[nodiscard]] bool IsReady(int64_t job, const std::string &group) const;

    //! Rises with each change in this process, and each Touch.
    [[nodiscard]] uint64_t Version() const;
    void Touch();
    //! `patience` is real time.
    void WaitForChange(uint64_t seen_version, Duration patience, const std::stop_token &stop) const;

private:
    void ReportJob(int64_t job) STOKER_REQUIRES(mutex);
    void ReportNode() STOKER_REQUIRES(mutex);
    void Changed() STOKER_REQUIRES(mutex);
    void ReadOthers(std::optional<int64_t> job, ClusterProgress &progress, const std::stop_token &stop) const;

    Cluster &cluster;
    mutable Mutex mutex;
    mutable std::condition_variable_any changed;
    uint64_t version STOKER_GUARDED_BY(mutex) = 0;
    NodeProgress local STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
