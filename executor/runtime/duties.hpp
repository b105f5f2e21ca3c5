#pragma once

#include "executor/cluster/cluster_member.hpp"

namespace stoker {

struct CatalogSnapshot;

//! A session in a virtual group makes its process serve both members, so that it is warm after a switch.
Duties DutiesOf(const CatalogSnapshot &catalog, const std::vector<std::string> &session_groups);

} // namespace stoker
