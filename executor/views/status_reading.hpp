#pragma once

#include "executor/views/view_driver.hpp"

namespace stoker {

//! See ViewService::Status.
std::vector<ViewStatus> ReadViewStatuses(const ViewServices &services, ViewDriver &driver, const std::stop_token &stop);

} // namespace stoker
