#pragma once

#include <duckdb.hpp>

namespace stoker::incremental {

//! The type under which a hidden table keeps such values. Any database holds it exactly, and a cast gives them back.
//! Throws Unmaintainable if there is none.
duckdb::LogicalType StoredType(const duckdb::LogicalType &type);

} // namespace stoker::incremental
