#pragma once

#include "catalog/table_ref.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

//! There is no failed activity: a view that is failing has an `exception`.
enum class ViewActivity {
    //! At rest, until its trigger fires or a refresh is requested.
    SCHEDULED,
    QUEUED,
    RUNNING,
    DISABLED,
    WAITING_FOR_DEPENDENCIES,
    MISSING_DEPENDENCIES,
    //! A database that it reads or writes is not attached.
    WAITING_FOR_DATABASE,
    //! No live worker holds its pool.
    WAITING_FOR_WORKER,
    //! Its lake defines it, and this store does not.
    UNSCHEDULED,
};

//! As ClickHouse spells it: `Scheduled`, `WaitingForDependencies`.
std::string_view ToString(ViewActivity activity);

struct ViewStatus {
    //! Under its database's present alias, as are the target and the parents.
    TableRef view;
    std::optional<TableRef> target;
    std::string pool;
    //! `EVERY 1 HOUR`, `ON COMMIT`, `DEPENDS ON`, or empty for a view that refreshes on request only.
    std::string trigger;
    //! The views that it depends on, declared or inferred.
    std::vector<TableRef> parents;

    ViewActivity activity = ViewActivity::SCHEDULED;
    //! A sentence that says what it is waiting for, or nothing.
    std::string waiting_for;
    //! When the last refresh that succeeded or was skipped began. The rows are no older than this.
    std::optional<TimePoint> last_success_time;
    std::optional<Duration> last_success_duration;
    //! When the last attempt ended.
    std::optional<TimePoint> last_refresh_time;
    std::optional<TimePoint> next_refresh_time;
    //! How long a refresh has been due and not done. Zero for a view that is as fresh as its trigger promises.
    Duration staleness{0};
    //! The age of the oldest source commit that its rows do not reflect, through all parents. Nothing if unknown.
    std::optional<Duration> lag;
    std::optional<Duration> target_lag;
    //! Why the last attempt failed, or nothing.
    std::string exception;
    //! Failed attempts since the last success.
    int64_t retry = 0;
    //! From 0 to 1, while it runs.
    std::optional<double> progress;
    //! By the last refresh that wrote.
    std::optional<int64_t> written_rows;
    std::optional<int64_t> read_rows;
    std::string method;
    std::string method_reason;
    //! Since the view was created.
    int64_t refreshes = 0;
    //! These two count from when its worker took it up.
    int64_t skips = 0;
    int64_t failures = 0;
    //! The process that refreshes it.
    std::string node;
    //! The definition's.
    int64_t id = 0;
    //! The queries of this process that it has answered.
    int64_t rewrite_hits = 0;
};

struct ViewDefinition;
struct ViewReport;
//! All that the report alone tells, and under the aliases that the definition has.
ViewStatus StatusOf(const ViewDefinition &view, const ViewReport &report, TimePoint now);

} // namespace stoker
