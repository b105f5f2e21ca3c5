#pragma once

#include "common/json.hpp"
#include "executor/warmup/warm_up_status.hpp"

#include <map>

namespace stoker {

//! The last hour's requests, successes and failures, in short buckets of calendar time.
struct SyncCounters {
    using Stage = KindTallies SyncTallies::*;

    //! A count of -1 takes a file back.
    void Count(Stage stage, TimePoint time, bool is_delete_file, uint64_t size_bytes, int64_t count = 1);
    void AddTo(SyncStats &stats, TimePoint now) const;

    //! By the second at which each starts.
    std::map<int64_t, SyncTallies> buckets;
};

//! How far one process has taken one job for one cache.
struct JobProgress {
    //! It has worked out all that it owes. In a one-time or periodic job it has dealt with it too, in a pass that
    //! began after the latest wait.
    bool settled = false;
    bool running = false;
    //! The backfill or the first pass has ended.
    bool ready = false;
    std::optional<TimePoint> started_at;
    std::optional<TimePoint> finished_at;

    //! By lake, the first snapshot that is not warm, if there is one.
    std::map<std::string, int64_t> oldest_owed;
    //! The same, leaving out files that did not fit.
    std::map<std::string, int64_t> oldest_pending;
    //! The lakes in which it has tables.
    std::vector<std::string> lakes;
    uint64_t pending_files = 0;
    uint64_t pending_bytes = 0;
    uint64_t finished_files = 0;
    uint64_t all_files = 0;
    uint64_t skipped_bytes = 0;
    uint64_t skipped_commits = 0;

    std::string error;
    //! The error is one that waiting would not mend.
    bool fails_wait = false;
    //! The latest pass gave up.
    bool failed = false;

    std::optional<TimePoint> behind_since;
    std::optional<TimePoint> last_trigger;
    std::optional<TimePoint> last_finish;
    SyncCounters counters;
};

//! For reports to other processes. A report holds up to 180 tallies, so each is a plain list of numbers.
void to_json(Json &json, const SyncTallies &tallies);
void from_json(const Json &json, SyncTallies &tallies);
BOOST_DESCRIBE_STRUCT(SyncCounters, (), (buckets))
BOOST_DESCRIBE_STRUCT(JobProgress, (),
                      (settled, running, ready, started_at, finished_at, oldest_owed, oldest_pending, lakes,
                       pending_files, pending_bytes, finished_files, all_files, skipped_bytes, skipped_commits, error,
                       fails_wait, failed, behind_since, last_trigger, last_finish, counters))

} // namespace stoker
