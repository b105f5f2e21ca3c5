#pragma once

#include "executor/scheduler/scheduler.hpp"
#include "executor/views/control/view_messages.hpp"
#include "executor/views/refresh/refresh_job.hpp"

#include <set>

namespace stoker {

//! Orders events within one process. The clock cannot: it may stand still or go back.
using Ticket = uint64_t;

//! What has asked for a refresh, other than the calendar and waiting statements.
struct Triggers {
    bool commit = false;
    //! SYSTEM REFRESH VIEW
    bool queued = false;
};

struct ParkedRequest {
    ViewRequest request;
    bool is_remote = false;
    Ticket ticket = 0;
};

//! One task for a view, from when it is queued until it has ended.
struct Attempt {
    enum class Purpose { REFRESH, CHANGE, ABANDON };
    //! CANCELLED is the user's word, and gives the work up. After WITHDRAWN the work is still owed.
    enum class Stop { NONE, CANCELLED, WITHDRAWN };

    Purpose purpose = Purpose::REFRESH;
    //! As it was when the task was queued.
    std::shared_ptr<const ViewDefinition> definition;
    TaskHandle handle;
    Stop stop = Stop::NONE;

    //! The rest is set when it starts.
    Ticket started = 0;
    Triggers triggers;
    //! Whether anything but a waiting REFRESH asked for it.
    bool is_background = false;
    //! Whether a statement waits for the change that it finishes.
    bool is_awaited = false;
    //! Whether something has happened since it started that would have ended a backoff.
    bool is_outdated = false;
    RefreshJob job;
    std::optional<RefreshResult> result;
};

//! All that one process knows of one view.
struct TrackedView {
    [[nodiscard]] bool HasRequest(RequestKind kind) const;
    [[nodiscard]] bool IsRequested() const { return triggers.queued || HasRequest(RequestKind::REFRESH); }
    [[nodiscard]] bool IsAwaited() const { return HasRequest(RequestKind::FINISH) || HasRequest(RequestKind::ABANDON); }
    [[nodiscard]] bool IsRunning() const { return attempt && attempt->started != 0; }
    //! For an event that may mend the view. A running refresh has missed it, so its failure starts no backoff.
    void EndBackoff();

    std::shared_ptr<const ViewDefinition> definition;
    //! Whether this process holds its pool. If not, `report` is the holder's, when that is a parent.
    bool is_held = false;
    ViewReport report;

    Triggers triggers;
    LocalSources local_sources = LocalSources::UNKNOWN;
    std::vector<ParkedRequest> requests;
    std::shared_ptr<Attempt> attempt;
    Timer timer;

    //! Failures since the last time that it succeeded or gave up.
    int64_t round_failures = 0;
    //! By the clock's uptime.
    std::optional<Duration> backoff_until;
    //! Why its creation, rename or drop is to be given up. Else empty.
    std::string abandon_reason;

    //! When the refresh that is owed first met its parents, and when the last successful one began.
    Ticket due_ticket = 0;
    Ticket fresh_ticket = 0;
    //! When the last of its DEPENDS ON views ended, once all of them have refreshed.
    std::optional<TimePoint> parents_ready_at;
    //! The ids of descendants that wait for it.
    std::set<int64_t> blocked;
};

} // namespace stoker
