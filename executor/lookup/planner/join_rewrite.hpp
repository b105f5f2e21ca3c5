#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

#include <functional>
#include <memory>

namespace stoker {

class LookupService;

//! Runs before DuckDB's optimizers. Swaps each join of a LookupTable for a LogicalLookupJoin, or says why it cannot.
//! It calls `find_service` only if the plan has one. Throws SqlError for a join that is no lookup.
void RewriteLookupPlan(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan,
                       const std::function<std::shared_ptr<LookupService>()> &find_service);

//! Runs after them, when it is known which of a table's columns are read.
void SkipUnusedLookupColumns(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan);

} // namespace stoker
