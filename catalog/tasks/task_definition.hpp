#pragma once

#include "catalog/retry_policy.hpp"
#include "catalog/table_ref.hpp"
#include "catalog/views/schedule.hpp"
#include "common/json.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

//! How far a task has come. It is stored after each run, so that any worker can carry on, and any process report it.
struct TaskProgress {
    bool operator==(const TaskProgress &) const = default;

    //! No slot up to this time is due. For AFTER it is the end of the last run.
    TimePoint served;
    //! How many EXECUTE TASK statements there have been, and how many of them came before a run that has ended.
    int64_t requested = 0;
    int64_t answered = 0;

    std::optional<TimePoint> last_run_time;
    Duration last_duration{0};
    std::optional<TimePoint> last_success_time;
    //! Why the last run failed, or empty.
    std::string error;
    //! The failures since the last time that it succeeded or gave a slot up.
    int64_t retry = 0;
    int64_t runs = 0;
    int64_t failures = 0;
    std::string node;
};

struct TaskDefinition {
    static constexpr std::string_view KIND = "task";

    [[nodiscard]] std::string Key() const;
    //! When its schedule or a retry next asks for a run.
    [[nodiscard]] TimePoint NextRun() const;
    bool operator==(const TaskDefinition &) const = default;

    std::string name;
    //! A replacement keeps it, and a task that is dropped and created again has another.
    int64_t id = 0;
    std::string statement;
    //! The databases that the statement names, under the aliases that it uses. Their schemas and names are empty.
    std::vector<TableRef> databases;
    //! Of the session that created it, as in ViewQuery.
    std::vector<TableRef> search_path;
    std::string time_zone;
    std::map<std::string, std::string> settings;
    std::optional<uint64_t> endpoint_digest;

    Schedule schedule;
    RetryPolicy retry;
    std::string pool;
    uint32_t slots = 1;
    int32_t priority = 0;
    bool is_stopped = false;

    TaskProgress progress;
    UnknownFields unknown;
};

//! One run, as it ended.
struct TaskRun {
    TimePoint started_at;
    TimePoint finished_at;
    //! Whether the schedule or a retry had asked for it when it started, and the requests that there were by then.
    bool was_due = false;
    int64_t requested = 0;
    std::string error;
    std::string node;
};

TaskProgress AfterRun(const TaskDefinition &task, const TaskRun &run);

std::string Describe(const TaskDefinition &task);
void MapJson(JsonFields &fields, TaskDefinition &task);

} // namespace stoker
