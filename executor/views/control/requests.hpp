#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

//! Answers a request, or parks it with its view. Sending it again changes nothing.
void TakeRequest(Transition &step, const event::Requested &requested);
void WithdrawRequest(Transition &step, const ViewRequest &request);

} // namespace stoker
