#pragma once

#include "catalog/warmup/group_definition.hpp"
#include "catalog/warmup/job_definition.hpp"

#include <array>
#include <functional>
#include <memory>

namespace stoker {

//! A group's cache, added up over the live processes that serve it. A virtual group's counters are zero.
struct GroupStatus {
    std::shared_ptr<const GroupDefinition> group;
    uint64_t cached_bytes = 0;
    uint64_t hit_bytes = 0;
    uint64_t miss_bytes = 0;
    uint64_t warmed_bytes = 0;
    uint64_t evicted_bytes = 0;
    uint64_t corrupt_blocks = 0;
    //! Why the cache cannot be written, or empty.
    std::string error;
};

struct CachedTableStatus {
    std::string compute_group;
    TableRef table;
    uint64_t total_bytes = 0;
    uint64_t cached_bytes = 0;
};

struct FileTally {
    int64_t count = 0;
    int64_t size_bytes = 0;
};

//! Doris's `seg` and `idx`.
struct KindTallies {
    FileTally data_files;
    FileTally delete_files;

    [[nodiscard]] int64_t SizeBytes() const { return data_files.size_bytes + delete_files.size_bytes; }
};

struct SyncTallies {
    KindTallies requested;
    KindTallies finished;
    //! Failed attempts. Each is tried again.
    KindTallies failed;
};

struct SyncWindow {
    std::string_view name;
    Duration length;
};

inline constexpr std::array<SyncWindow, 3> SYNC_WINDOWS = {
    {{"5m", std::chrono::minutes(5)}, {"30m", std::chrono::minutes(30)}, {"1h", std::chrono::hours(1)}}};

//! What an event-driven job has done lately, added up over its nodes.
struct SyncStats {
    //! One for each of SYNC_WINDOWS.
    std::array<SyncTallies, SYNC_WINDOWS.size()> windows;
    std::optional<TimePoint> last_trigger;
    std::optional<TimePoint> last_finish;
    //! When the oldest unfinished file was asked for; with none, the latest one.
    std::optional<TimePoint> progress_trigger;
    //! How long the slowest node has been behind. Zero only when none is.
    Duration trigger_gap{0};
};

struct JobStatus {
    //! Has the id, both ends, Type(), the mode, the tables and the filter.
    std::shared_ptr<const JobDefinition> job;
    JobState state = JobState::PENDING;
    //! The latest start and end.
    std::optional<TimePoint> started_at;
    std::optional<TimePoint> finished_at;
    //! Of a one-time job, or a periodic job's latest pass.
    uint64_t finished_files = 0;
    uint64_t all_files = 0;
    uint64_t pending_bytes = 0;
    std::string error;
    //! Of an event-driven job. Over several lakes, the lowest. Nothing until backfill has ended.
    std::optional<int64_t> warm_through_snapshot;
    uint64_t skipped_commits = 0;
    uint64_t skipped_bytes = 0;
    //! Of an event-driven job.
    std::optional<SyncStats> sync_stats;
};

struct WarmUpStatus {
    //! In order of name.
    std::vector<GroupStatus> groups;
    //! Newest first.
    std::vector<JobStatus> jobs;
};

//! `ONCE`, `PERIODIC (10s)` or `EVENT_DRIVEN (LOAD)`.
std::string SyncModeText(const JobDefinition &job);

//! The two forms of SHOW's `SyncStats`, with Doris's keys. `format_time` spells a time in the reader's zone.
std::string CompactJson(const SyncStats &stats);
std::string WindowedJson(const SyncStats &stats, const std::function<std::string(TimePoint)> &format_time);

} // namespace stoker
