#pragma once

#include "executor/views/refresh_job.hpp"

namespace stoker {

//! Makes the tables of a view that is not READY follow its definition, and then records that in the store.
//! Every step may be repeated, by any process. A build gives its result.
std::optional<RefreshResult> FinishChange(const ServiceContext &services, RefreshJob &job, const std::stop_token &stop);

//! Puts the definition back as it was, unless the tables turn out to have followed already. If they cannot be asked,
//! it throws, or with `insist` takes it that they have not.
void AbandonChange(const ServiceContext &services, const ViewDefinition &view, bool insist,
                   const std::stop_token &stop);

//! Starts to drop those of these views whose tables someone else has dropped, and returns them.
std::vector<ViewDefinition> DropIfGone(const ServiceContext &services, const std::vector<const ViewDefinition *> &views,
                                       const std::stop_token &stop);

} // namespace stoker
