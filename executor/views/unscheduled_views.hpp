#pragma once

#include "catalog/views/view_graph.hpp"
#include "executor/views/control/view_messages.hpp"
#include "executor/views/control/view_status.hpp"
#include "executor/views/view_services.hpp"

#include <stop_token>

namespace stoker {

// Views that a lake defines and this store does not. The machine knows nothing of them: each of these does its work
// for one statement, under the same fence as any refresh.

//! In the view's pool if this store has it, and else in the default one.
ViewAnswer RefreshUnscheduled(const ViewServices &services, const ViewDefinition &view, bool force,
                              const std::stop_token &stop);

//! Throws for an unscheduled ON COMMIT view that is behind its sources, since nothing here will refresh it.
//! With `readers` it looks only at those that they read.
void RequireUnscheduledAreFresh(const ViewServices &services, const CatalogSnapshot &catalog,
                                const std::optional<Views> &readers, const std::stop_token &stop);

} // namespace stoker
