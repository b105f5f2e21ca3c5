#pragma once

#include "executor/views/refresh/refresh_run.hpp"

namespace stoker {

//! Makes and fills the table of a view that is being created, with its run state, in one transaction. It does nothing
//! if that is done already.
RefreshResult BuildView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop);

} // namespace stoker
