#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! Follows the store to a new catalog, at the cost of the views that differ and their relatives.
void FollowCatalog(Transition &step, std::shared_ptr<const CatalogSnapshot> after);

} // namespace stoker
