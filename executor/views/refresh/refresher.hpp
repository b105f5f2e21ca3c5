#pragma once

#include "executor/views/refresh/refresh_run.hpp"

namespace stoker {

//! Writes the view's rows and its run state in one transaction, unless nothing calls for that.
RefreshResult RefreshView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop);

//! Several in one transaction, for views that are stored in one DuckDB database and read no lake. It writes nothing,
//! and returns nothing, if anything stands in the way of one of them.
std::vector<RefreshResult> RefreshTogether(const ViewServices &services, const std::vector<RefreshJob *> &jobs,
                                           const std::stop_token &stop);

//! Whether a refresh that a commit had asked for would write now. Throws if that cannot be told.
bool IsStale(const ViewServices &services, RefreshJob &job, const std::stop_token &stop);

} // namespace stoker
