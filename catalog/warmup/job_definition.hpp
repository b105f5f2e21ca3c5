#pragma once

#include "catalog/pools/pool_definition.hpp"
#include "catalog/table_ref.hpp"
#include "catalog/warmup/table_filter.hpp"
#include "common/json.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

enum class SyncMode { ONCE, PERIODIC, EVENT_DRIVEN };
enum class JobState { PENDING, RUNNING, FINISHED, FAILED, CANCELLED };
BOOST_DESCRIBE_ENUM(SyncMode, ONCE, PERIODIC, EVENT_DRIVEN)
BOOST_DESCRIBE_ENUM(JobState, PENDING, RUNNING, FINISHED, FAILED, CANCELLED)

//! Both in upper case, as SHOW prints them.
std::string_view ToString(SyncMode mode);
std::string_view ToString(JobState state);

//! The value as the lake spells it, or nothing for NULL, by folded partition key. Empty for a whole table.
using PartitionChoice = std::map<std::string, std::optional<std::string>>;

//! One item of `WITH TABLE` or `WITH FILES`.
struct JobTable {
    TableRef table;
    PartitionChoice partition;

    //! `lake.main.t PARTITION (day = '2026-01-31')`
    [[nodiscard]] std::string Display() const;
    bool operator==(const JobTable &) const = default;
};

//! A lake that was attached when a job was created, and where it stood. What came before is backfill.
struct JobLake {
    std::string id;
    std::string alias;
    int64_t snapshot_id = 0;
    //! The job chose tables in it, and so is not warm while it is detached.
    bool required = false;

    bool operator==(const JobLake &) const = default;
};

struct JobEnd {
    JobState state = JobState::CANCELLED;
    TimePoint time;
    std::string message;
    //! These are recorded for a one-time job that ran to its end.
    std::optional<TimePoint> started_at;
    uint64_t finished_files = 0;
    uint64_t all_files = 0;
    uint64_t skipped_bytes = 0;

    bool operator==(const JobEnd &) const = default;
};

//! A warm-up job. Nothing in it ever changes, except that it ends.
struct JobDefinition {
    static constexpr std::string_view KIND = "job";
    static constexpr Duration DEFAULT_INTERVAL = std::chrono::seconds(600);

    static std::string KeyOf(int64_t id);
    [[nodiscard]] std::string Key() const { return KeyOf(id); }
    [[nodiscard]] bool IsLive() const { return !end; }
    [[nodiscard]] bool IsWholeGroup() const { return !filter && tables.empty(); }
    //! It warms what is hottest in the source's cache, rather than tables.
    [[nodiscard]] bool CopiesHotFiles() const { return IsWholeGroup() && mode != SyncMode::EVENT_DRIVEN; }
    //! CLUSTER, TABLE or TABLES.
    [[nodiscard]] std::string_view Type() const;
    bool operator==(const JobDefinition &) const = default;

    int64_t id = 0;
    //! No two live jobs have one name, in any case.
    std::optional<std::string> name;
    //! Group keys. With no source, any writer counts.
    std::optional<std::string> source;
    std::string target;
    //! At most one of these two is given. The tables are sorted.
    std::vector<JobTable> tables;
    std::optional<TableFilter> filter;

    SyncMode mode = SyncMode::ONCE;
    Duration interval = DEFAULT_INTERVAL;
    bool backfill = true;
    bool force = false;
    std::optional<uint64_t> max_bytes_per_second;
    //! A pool's key.
    std::string pool{WARM_UP_POOL};

    //! The key of the virtual group that manages it.
    std::optional<std::string> owner;
    TimePoint created_at;
    std::vector<JobLake> lakes;
    std::optional<JobEnd> end;
    //! Of the s3_endpoint that the creating session had set for itself, so that its work never asks another host.
    std::optional<uint64_t> endpoint_digest;
    UnknownFields unknown;
};

//! What follows `WARM UP` in a statement that creates such a job.
std::string ClausesSql(const JobDefinition &job);
std::string Describe(const JobDefinition &job);

void MapJson(JsonFields &fields, JobTable &item);
void MapJson(JsonFields &fields, JobLake &lake);
void MapJson(JsonFields &fields, JobEnd &end);
void MapJson(JsonFields &fields, JobDefinition &job);

} // namespace stoker
