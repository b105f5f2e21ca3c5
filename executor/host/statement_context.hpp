#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/result.hpp"

#include <atomic>
#include <stop_token>
#include <vector>

namespace stoker {

//! One of our statements while it runs. It has a thread of its own, so a step may block.
struct StatementContext {
    SessionInfo session;
    //! Requested on Ctrl-C and at close. A wait must then end promptly, by returning or by throwing.
    std::stop_token stop;
    //! From 0 to 1, for the progress bar. Negative while unknown.
    std::atomic<double> progress{-1};
    //! In the shape that ResultColumns gives for the statement.
    std::vector<ResultRow> rows;
};

} // namespace stoker
