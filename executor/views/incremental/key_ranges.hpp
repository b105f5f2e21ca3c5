#pragma once

#include "executor/views/incremental/runner.hpp"

namespace stoker::incremental {

bool HasNull(const Relation &materialized, const Column &column);

//! A few ranges, of values of `type`, that hold all of the column's. None if they would not help a scan.
//!
//! DuckDB gives a join's scan only the least and the greatest key, and one load often touches both ends of a table.
std::vector<ValueRange> RangesOf(const Relation &materialized, const Column &column, const duckdb::LogicalType &type);

} // namespace stoker::incremental
