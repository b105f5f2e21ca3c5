#pragma once

#include "catalog/table_ref.hpp"
#include "executor/views/hooks/statement_writes.hpp"

#include <optional>

namespace stoker {

class Runtime;

//! Nothing if its database is not attached.
std::optional<TableRef> Resolve(const StatementWrite &write, const Runtime &runtime);

//! Throws SqlError if the write would change a materialized view behind its refreshes' back. True if it drops or
//! reuses the name of an unscheduled view, whose run state must then go.
bool GuardViews(duckdb::ClientContext &context, const StatementWrite &write, const Runtime &runtime);

//! ClickHouse drops a materialized view with DROP VIEW, which DuckDB would refuse for its table.
void LetDropViewDropOurs(duckdb::ClientContext &context, duckdb::LogicalOperator &plan, const Runtime &runtime);

} // namespace stoker
