#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace stoker {

//! For a task whose pool has MAX_THREADS or YIELD_FOR: ends each pipeline with an operator that asks DuckDB for no more
//! than the task's share of threads, and yields to users between chunks.
void PacePlan(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan);

} // namespace stoker
