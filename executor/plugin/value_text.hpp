#pragma once

#include "executor/plugin/engine.hpp"

#include <duckdb.hpp>

namespace stoker {

//! Each value as a cast to VARCHAR gives it in this session, whose time zone a Value's own ToString would ignore.
std::vector<Result::Row> RowsAsText(duckdb::ClientContext &context, duckdb::DataChunk &chunk);

} // namespace stoker
