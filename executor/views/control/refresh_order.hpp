#pragma once

#include "catalog/views/view_definition.hpp"
#include "executor/views/control/refresh_choice.hpp"
#include "executor/views/control/run_state.hpp"

#include <memory>

namespace stoker {

//! What one task is to do for a view.
struct RefreshOrder {
    std::shared_ptr<const ViewDefinition> view;
    //! The last state, already moved on to the slot, parents and requests that this refresh serves.
    RunState state;
    RefreshCause cause;
    bool serves_slot = false;
    bool has_children = false;
    //! The earliest UnseenSince of its parents.
    std::optional<TimePoint> parents_ahead_since;
};

enum class RefreshOutcome {
    WRITTEN,
    SKIPPED,
    //! Another process refreshed the view first, and the state is that process's.
    OVERTAKEN,
};

struct RefreshResult {
    RefreshOutcome outcome = RefreshOutcome::SKIPPED;
    RunState state;
};

} // namespace stoker
