#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! What a view's schedule or DEPENDS ON asks for.
struct DueRefresh {
    //! When to start. Nothing if that is not yet known, or never.
    std::optional<TimePoint> time;
    //! For EVERY, the slot that it will serve.
    std::optional<TimePoint> slot;
    //! A view in DEPENDS ON that must refresh first, or that is gone.
    const TableRef *awaited = nullptr;
    bool is_missing = false;

    [[nodiscard]] bool HasCome(TimePoint now) const { return time && *time <= now && !awaited; }
};

// These decide, and start nothing. The view's run state must have been read.

//! Corrects the last slot served for an altered schedule, and for a clock that has gone back.
void AlignSchedule(TrackedView &view, TimePoint now);
DueRefresh NextTurn(TrackedViews &views, TrackedView &view, TimePoint now);
//! The view's state once this turn has been taken, at `now`.
RunState AfterTurn(TrackedViews &views, const TrackedView &view, const DueRefresh &turn, TimePoint now);
//! The state that a view created at `now` starts from.
RunState FirstState(TrackedViews &views, const ViewDefinition &view, TimePoint now);

//! The earliest UnseenSince of its parents.
std::optional<TimePoint> ParentsAheadSince(TrackedViews &views, const TrackedView &view);
//! Notes how far its parents have come, as a refresh begins.
void MarkParentRuns(TrackedViews &views, const ViewDefinition &view, RunState &state);

//! Only such a view's reports reach other workers unasked.
bool HasChildInOtherPool(const CatalogSnapshot &catalog, const ViewDefinition &view);

//! A parent that is failing, or an ancestor that owes a refresh up to `horizon` which the view should see. An
//! ancestor that has refreshed since the view fell due does not count, so a busy one cannot starve it. Nor, for a
//! view that only a commit has made due, does a parent that has new rows for it, or each layer would halve the rate.
TrackedView *FindBlocker(TrackedViews &views, const TrackedView &view, TimePoint horizon, bool has_turn);

} // namespace stoker
