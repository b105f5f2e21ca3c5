#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! Why a view is not running.
struct Blockage {
    ViewActivity activity = ViewActivity::SCHEDULED;
    std::string reason;
    //! Waiting for it could take for ever, so those who wait are told.
    bool is_lasting = false;
};

std::optional<Blockage> FindDatabaseBlockage(const DatabaseStates &databases, const TableRef &table, bool to_write);
//! Over all the databases that the view's present work needs.
std::optional<Blockage> FindDatabaseBlockage(const DatabaseStates &databases, const ViewDefinition &view);
Blockage BlockageByParent(const TrackedView &parent);

} // namespace stoker
