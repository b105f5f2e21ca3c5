#pragma once

#include "executor/plugin/engine.hpp"

namespace stoker::shell {

//! Logs each failure and recovery of background work on standard error, until a signal arrives.
void Serve(Connection &connection);

} // namespace stoker::shell
