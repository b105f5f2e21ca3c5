#pragma once

#include "catalog/retry_policy.hpp"
#include "catalog/table_ref.hpp"
#include "catalog/views/schedule.hpp"
#include "common/json.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

struct ViewColumn {
    std::string name;
    //! As SQL. Empty means the query's type.
    std::string type;

    bool operator==(const ViewColumn &) const = default;
};

//! All that decides which rows a refresh produces.
struct ViewQuery {
    //! As the user typed it.
    std::string text;
    //! Empty means the query's own columns.
    std::vector<ViewColumn> columns;
    std::vector<std::string> order_by;
    //! The schemas of the session that gave the query. Their `name` is empty.
    std::vector<TableRef> search_path;
    std::string time_zone;
    //! That session's other settings which change results, where they were not at their defaults.
    std::map<std::string, std::string> settings;

    bool operator==(const ViewQuery &) const = default;
};

//! A view's definition and its table are in different databases, so no one transaction can change both. Every phase
//! but READY says that the table has yet to follow, and any process can finish the change from the definition alone.
enum class ViewPhase { CREATING, READY, RENAMING, DROPPING };

//! PAUSED lets a running refresh finish, and STOPPED cancels it.
enum class ViewSwitch { STARTED, PAUSED, STOPPED };

//! How a view asks to be refreshed. AUTO chooses at each refresh.
enum class ViewMethod { AUTO, INCREMENTAL, FULL };

struct ViewDefinition {
    static constexpr std::string_view KIND = "view";

    [[nodiscard]] std::string Key() const { return table.Key(); }
    //! The table that a refresh writes.
    [[nodiscard]] const TableRef &Storage() const { return target ? *target : table; }
    //! True for a view that has no trigger but the refreshes of `depends_on`.
    [[nodiscard]] bool FollowsParents() const { return !schedule && !on_commit && !is_manual && !depends_on.empty(); }
    //! Whether it is being created, and that is to compute rows.
    [[nodiscard]] bool IsFilling() const { return phase == ViewPhase::CREATING && !start_empty && !keeps_rows; }
    //! Whether both are one view, under one name, in the same change or in none. Work for one is then work for both.
    [[nodiscard]] bool IsAtSameStep(const ViewDefinition &other) const;
    bool operator==(const ViewDefinition &) const = default;

    //! The view's name. With a `target` it is a plain view of that table; else it is the table itself.
    TableRef table;
    //! `TO table`
    std::optional<TableRef> target;
    //! Ties the definition to its run state. A rename keeps it, and a replacement has another.
    int64_t id = 0;
    //! When a statement last changed it. Of a store's definition and a lake's, the later one holds.
    TimePoint revised_at;
    ViewQuery query;
    //! The tables and plain views that the query read when it was given.
    std::vector<TableRef> sources;
    std::optional<std::string> comment;
    //! As SQL. They are given to the table as the view is created.
    std::vector<std::string> partition_by;
    //! Of the s3_endpoint that the creating session had set for itself, so that its work never asks another host.
    std::optional<uint64_t> endpoint_digest;

    //! At most one of these three is set.
    std::optional<Schedule> schedule;
    bool on_commit = false;
    bool is_manual = false;
    //! With `on_commit`: how far behind its sources it may be left.
    std::optional<Duration> target_lag;
    std::vector<TableRef> depends_on;
    bool append = false;
    ViewMethod method = ViewMethod::AUTO;
    bool start_empty = false;
    RetryPolicy retry;

    //! As the pool's definition spells it.
    std::string pool;
    uint32_t slots = 1;
    int32_t priority = 0;

    ViewSwitch switch_state = ViewSwitch::STARTED;
    ViewPhase phase = ViewPhase::READY;
    //! While CREATING: whether it may take the place of a view's table.
    bool or_replace = false;
    //! While CREATING: it takes over the rows and the run state that are stored under its name.
    bool keeps_rows = false;
    //! What is being replaced or renamed. It comes back if the change fails.
    std::shared_ptr<const ViewDefinition> previous;

    UnknownFields unknown;
};

//! `EVERY 1 HOUR`, `ON COMMIT`, `TARGET_LAG 1 MINUTE`, `MANUAL`, or nothing.
std::string TriggerSql(const ViewDefinition &view);
std::string Describe(const ViewDefinition &view);
//! Why its clauses rule out an incremental refresh, whatever its query is. Empty if they do not.
std::string DeclaredObstacle(const ViewDefinition &view);

//! The view as it is when its change has ended.
ViewDefinition Ready(ViewDefinition view);
//! The ids of the lakes that it reads or writes.
std::set<std::string> LakesOf(const ViewDefinition &view);

void MapJson(JsonFields &fields, ViewDefinition &view);

} // namespace stoker
