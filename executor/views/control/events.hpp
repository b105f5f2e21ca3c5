#pragma once

#include "executor/source/model/source_news.hpp"
#include "executor/views/control/refresh_order.hpp"
#include "executor/views/control/view_messages.hpp"

#include <functional>
#include <variant>

namespace stoker {

struct CatalogSnapshot;

//! Orders events within one process. The clock cannot: it may stand still or go back.
using Ticket = uint64_t;

//! What the machine may know of the world while it handles one event. The two functions answer from memory.
struct Moment {
    TimePoint now;
    Duration uptime{0};
    bool is_shared = false;
    //! Both take a pool's name.
    std::function<bool(const std::string &)> holds_pool;
    //! Why the pool can start nothing, if so.
    std::function<std::optional<std::string>(const std::string &)> pool_blockage;
};

namespace event {

struct CatalogChanged {
    std::shared_ptr<const CatalogSnapshot> catalog;
};

struct SourcesChanged {
    SourceNews news;
};

//! This process has gained or lost a pool, or the clock has gone back.
struct ReviewAll {};

struct TimerFired {
    int64_t view_id = 0;
};

//! Comes every few seconds, for the changes that nothing announces.
struct Tick {};

//! From the process that refreshes a parent.
struct ParentReported {
    int64_t view_id = 0;
    ViewReport report;
};

//! Is ignored if another process must answer.
struct Requested {
    ViewRequest request;
    bool is_remote = false;
};

//! Its asker has gone. A refresh that nothing else wants is stopped.
struct RequestWithdrawn {
    ViewRequest request;
};

//! Is answered with a RunTask, unless the task is no longer wanted.
struct TaskStarting {
    int64_t view_id = 0;
    Ticket task = 0;
};

struct TaskEnded {
    int64_t view_id = 0;
    Ticket task = 0;
    std::optional<RefreshResult> result;
    //! Nothing if it succeeded, was stopped, or gave way to a user.
    std::optional<std::string> error;
};

//! The answer to one Inspect.
struct Inspected {
    std::shared_ptr<const ViewDefinition> view;
    Ticket inspection = 0;
    //! If it was asked for, and could be read.
    std::optional<RunState> state;
    std::string error;
    bool is_stale = false;
};

} // namespace event

using Event = std::variant<event::CatalogChanged, event::SourcesChanged, event::ReviewAll, event::TimerFired,
                           event::Tick, event::ParentReported, event::Requested, event::RequestWithdrawn,
                           event::TaskStarting, event::TaskEnded, event::Inspected>;

enum class TaskPurpose {
    REFRESH,
    //! Finishes a creation, rename or drop.
    CHANGE,
    //! Gives one up.
    ABANDON,
};

//! What an inspection finds out, from the least to the most.
enum class InspectionKind {
    NONE,
    //! Whether the table's files are all there.
    FILES,
    //! That, and whether a commit's refresh would write.
    FRESHNESS,
    //! What the stored run state is.
    STATE,
};

namespace effect {

//! The task must send one TaskEnded, after a TaskStarting if it gets that far.
struct QueueTask {
    Ticket task = 0;
    std::shared_ptr<const ViewDefinition> view;
    //! Else it runs outside all pools.
    bool writes_rows = false;
    //! It takes the place in the pool of the parent whose task is ending.
    bool inherits_place = false;
};

struct RunTask {
    Ticket task = 0;
    TaskPurpose purpose = TaskPurpose::REFRESH;
    RefreshOrder order;
    //! Whether a statement waits for the change that it finishes.
    bool is_awaited = false;
};

struct StopTask {
    Ticket task = 0;
};

//! Replaces the view's timer: with none, one for a time on the calendar, or one for a delay.
struct SetTimer {
    int64_t view_id = 0;
    std::variant<std::monostate, TimePoint, Duration> when;
};

//! Looks at a view's tables outside all pools, and writes no row.
struct Inspect {
    std::shared_ptr<const ViewDefinition> view;
    Ticket inspection = 0;
    InspectionKind kind = InspectionKind::STATE;
    RunState known;
};

struct Answer {
    std::string token;
    bool is_remote = false;
    ViewAnswer answer;
};

//! Tells the other processes of a view, or, with no report, that this one no longer speaks for it.
struct Publish {
    int64_t view_id = 0;
    std::optional<ViewReport> report;
    bool has_child_in_other_pool = false;
    uint64_t catalog_version = 0;
};

} // namespace effect

using Effect = std::variant<effect::QueueTask, effect::RunTask, effect::StopTask, effect::SetTimer, effect::Inspect,
                            effect::Answer, effect::Publish>;
using Effects = std::vector<Effect>;

} // namespace stoker
