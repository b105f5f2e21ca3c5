#pragma once

#include "executor/views/control/events.hpp"

#include <deque>
#include <set>
#include <unordered_map>

namespace stoker {

//! What has asked for a refresh, other than the calendar and waiting statements.
struct Triggers {
    //! It may be stale, and should refresh if it is.
    bool check = false;
    //! The cause of that is a commit which named a source.
    bool saw_commit = false;
    //! When that commit came. Nothing if it may have been at any time since the last refresh.
    std::optional<TimePoint> since;
    //! For a view that may lag: the check can be put off no longer.
    bool is_check_due = false;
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
    enum class Stage { QUEUED, RUNNING };
    //! CANCELLED is the user's word, and gives the work up. After WITHDRAWN the work is still owed.
    enum class Stop { NONE, CANCELLED, WITHDRAWN };

    Ticket task = 0;
    TaskPurpose purpose = TaskPurpose::REFRESH;
    //! As it was when the task was queued.
    std::shared_ptr<const ViewDefinition> definition;
    Stage stage = Stage::QUEUED;
    Stop stop = Stop::NONE;

    //! The rest is set when it starts.
    Ticket started = 0;
    Triggers triggers;
    //! Whether anything but a waiting REFRESH asked for it.
    bool is_background = false;
    //! Whether something has happened since it started that would have ended a backoff.
    bool is_outdated = false;
};

//! All that one process knows of one view.
struct TrackedView {
    [[nodiscard]] bool HasRequest(RequestKind kind) const;
    [[nodiscard]] bool IsRequested() const { return triggers.queued || HasRequest(RequestKind::REFRESH); }
    [[nodiscard]] bool IsAwaited() const { return HasRequest(RequestKind::FINISH) || HasRequest(RequestKind::ABANDON); }
    [[nodiscard]] bool IsRunning() const { return attempt && attempt->stage == Attempt::Stage::RUNNING; }
    [[nodiscard]] bool IsRefreshing() const { return attempt && attempt->purpose == TaskPurpose::REFRESH; }
    //! Whether a commit to its sources leads to a refresh, at once or within some TARGET_LAG.
    [[nodiscard]] bool FollowsCommits() const { return definition->on_commit || is_paced; }
    [[nodiscard]] bool OwesCheck() const {
        return triggers.check && (triggers.is_check_due || (definition->on_commit && !definition->target_lag));
    }
    [[nodiscard]] ViewReport Report() const;
    //! For an event that may mend the view. A running refresh has missed it, so its failure starts no backoff.
    void EndBackoff();
    //! Has it inspected once it is at rest, unless a refresh comes first.
    void Doubt(InspectionKind kind);

    std::shared_ptr<const ViewDefinition> definition;
    //! Whether this process holds its pool. If not, `report` is the holder's, when that is a parent.
    bool is_ours = false;
    ViewReport report;
    //! It has a TARGET_LAG, or a view that has one needs it.
    bool is_paced = false;

    Triggers triggers;
    std::vector<ParkedRequest> requests;
    std::optional<Attempt> attempt;

    InspectionKind doubt = InspectionKind::NONE;
    //! The inspection whose answer is awaited, or 0.
    Ticket inspection = 0;
    //! When to look whether the files of its last refresh are still there, by the clock's uptime.
    std::optional<Duration> check_files_at;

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
    //! For another process's view: its lake was attached anew or restored, so a report of an earlier run may be news.
    bool may_have_gone_back = false;
};

//! The machine's whole state.
struct TrackedViews {
    //! Null for a miss.
    TrackedView *Find(int64_t id);
    //! A definition in `catalog`.
    TrackedView &Of(const ViewDefinition &view) { return by_id.at(view.id); }
    Ticket NextTicket() { return ++last_ticket; }

    std::shared_ptr<const CatalogSnapshot> catalog;
    std::unordered_map<int64_t, TrackedView> by_id;
    DatabaseStates databases;
    //! The latest changes that were given up, and why. A statement may ask after its view has gone.
    std::deque<std::pair<int64_t, std::string>> abandoned;
    Ticket last_ticket = 0;
    //! The ids of the views that are paced.
    std::set<int64_t> paced;
};

//! The handling of one event.
struct Transition {
    TrackedViews &views;
    const Moment &moment;
    Effects effects;
};

} // namespace stoker
