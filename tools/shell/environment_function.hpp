#pragma once

#include "executor/plugin/engine.hpp"

namespace stoker::shell {

//! Adds `getenv(name)`, which DuckDB's CLI has and its library lacks. It keeps credentials out of a script.
void RegisterGetenv(Connection &connection);

} // namespace stoker::shell
