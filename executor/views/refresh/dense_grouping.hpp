#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace stoker {

//! An optimizer hook. DuckDB groups integer keys in an array, about twice as fast as by hashing, but only up to 4,096
//! of them. This raises that limit for a background query whose input is large enough to pay for the array.
void AllowDenseGrouping(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan);

} // namespace stoker
