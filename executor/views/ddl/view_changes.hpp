#pragma once

#include "executor/views/refresh/refresher.hpp"

namespace stoker {

//! Makes the tables of a view that is not READY follow its definition, and then records that in the store.
//! Every step may be repeated, by any process. A build gives its result.
std::optional<RefreshResult> FinishChange(const ViewServices &services, RefreshJob &job, const std::stop_token &stop);

//! Puts the definition back as it was, unless the tables turn out to have followed already. If they cannot be asked,
//! it throws, or with `insist` takes it that they have not.
void AbandonChange(const ViewServices &services, const ViewDefinition &view, bool insist, const std::stop_token &stop);

//! Starts to drop those of these views whose tables someone else has dropped, and returns them.
std::vector<ViewDefinition> DropIfGone(const ViewServices &services, const std::vector<const ViewDefinition *> &views,
                                       const std::stop_token &stop);

// For a view that the store does not have.

//! Its table, or its name if it has a TO table, and its run state.
void DropTables(const ViewServices &services, const ViewDefinition &view, const std::stop_token &stop);
//! Its run state alone, once its table has gone.
void DropState(const ViewServices &services, const ViewDefinition &view, const std::stop_token &stop);

} // namespace stoker
