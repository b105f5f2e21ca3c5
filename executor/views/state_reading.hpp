#pragma once

#include "catalog/views/view_graph.hpp"
#include "executor/views/control/events.hpp"
#include "executor/views/view_services.hpp"

#include <stop_token>

namespace stoker {

//! The stored states of views that are all in one database. A view whose state is missing gets an empty one, which
//! fails its next refresh with the reason.
std::vector<RunState> ReadStates(const ViewServices &services, const Views &views, const std::stop_token &stop);

//! Carries out inspections of one database and one kind. Only those of STATE come several at a time. Never throws.
std::vector<event::Inspected> InspectViews(const ViewServices &services, const std::vector<effect::Inspect> &batch,
                                           const std::stop_token &stop);

} // namespace stoker
