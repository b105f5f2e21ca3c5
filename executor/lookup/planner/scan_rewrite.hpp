#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include <functional>
#include <memory>

// Plain SQL through lookup indexes. These passes see every statement, so they never fail one: on any doubt, and on any
// error, the plan stays as it was.
namespace stoker {

class LookupService;

//! Null if there is none. It is called only for a plan that scans a lake.
using FindLookups = std::function<std::shared_ptr<LookupService>()>;

//! Runs before DuckDB's optimizers. Under a LIMIT they would split a scan in two, to fetch most columns by their file
//! and position. That is kept from the scans that an index can serve.
void KeepKeyScansWhole(duckdb::ClientContext &context, duckdb::LogicalOperator &plan, const FindLookups &find_lookups);

//! Runs after them. Puts a LogicalLookupScan over each scan whose conditions list few keys, or which probes a hash join
//! that has few.
void UseLookupIndexes(duckdb::ClientContext &context, duckdb::unique_ptr<duckdb::LogicalOperator> &plan,
                      const FindLookups &find_lookups);

} // namespace stoker
