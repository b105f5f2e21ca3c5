#pragma once

#include "executor/views/control/run_state.hpp"
#include "executor/views/control/view_status.hpp"

namespace stoker {

// What statements and processes tell each other about views. Between processes these travel as cluster reports.

//! Every view's ViewReport, by its id, read when someone asks for the status.
inline constexpr const char *VIEW_TOPIC = "view";
//! The same for the views that have a child in another pool. Every process listens for these.
inline constexpr const char *PARENT_TOPIC = "view_parent";

//! What the process that refreshes a view knows of it. The members are as in ViewStatus.
struct ViewReport {
    //! Nothing until it has been read.
    std::optional<RunState> state;
    ViewActivity activity = ViewActivity::WAITING_FOR_WORKER;
    std::string waiting_for;
    std::string exception;
    int64_t retry = 0;
    int64_t skips = 0;
    int64_t failures = 0;
    std::optional<TimePoint> last_refresh_time;
    std::optional<TimePoint> next_refresh_time;
    //! Since when a refresh has been owed.
    std::optional<TimePoint> due_since;
    //! A refresh is running or has been asked for by something other than the calendar.
    bool has_work = false;
    //! What it waits for may never come.
    bool is_stuck = false;
    double progress = 0;
};

enum class RequestKind {
    //! Answered when a refresh that began after it has ended.
    REFRESH,
    //! Asks for a refresh, and is answered at once.
    QUEUE,
    CANCEL,
    //! Answered when the work that is owed now has been done.
    WAIT,
    //! Answered when the view's creation, rename or drop has ended, well or not.
    FINISH,
    //! The same, after giving that change up.
    ABANDON,
};

struct ViewRequest {
    //! Unique. Sending a request again under it changes nothing.
    std::string token;
    RequestKind kind = RequestKind::WAIT;
    int64_t view_id = 0;
    //! The key of the pool whose holder must answer. Empty for work that the asking process does itself.
    std::string pool;
    //! A process that has older definitions must not answer yet.
    uint64_t catalog_version = 0;
    bool force = false;
};

struct ViewAnswer {
    //! Empty on success.
    std::string error;
    bool skipped = false;
    int64_t written_rows = 0;
    int64_t duration_ms = 0;
};

} // namespace stoker
