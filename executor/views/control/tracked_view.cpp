#include "executor/views/control/tracked_view.hpp"

#include <algorithm>

namespace stoker {

bool TrackedView::HasRequest(RequestKind kind) const {
    return std::ranges::any_of(requests, [&](const ParkedRequest &parked) { return parked.request.kind == kind; });
}

ViewReport TrackedView::Report() const {
    auto current = report;
    current.has_work = attempt || OwesCheck() || IsRequested();
    return current;
}

void TrackedView::EndBackoff() {
    backoff_until.reset();
    if (IsRunning()) {
        attempt->is_outdated = true;
    }
}

void TrackedView::Doubt(InspectionKind kind) {
    // A schedule promises no freshness between two refreshes, and only a replacing view can make its rows again.
    if (!FollowsCommits()) {
        kind = definition->append ? InspectionKind::NONE : InspectionKind::FILES;
    }
    doubt = is_ours ? std::max(doubt, kind) : InspectionKind::NONE;
}

TrackedView *TrackedViews::Find(int64_t id) {
    const auto found = by_id.find(id);
    return found == by_id.end() ? nullptr : &found->second;
}

} // namespace stoker
