#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include <optional>
#include <string>

// The time after FOR SYSTEM_TIME AS OF must be the present. Both functions throw SqlError if it is not.
namespace stoker {

//! Gives the column, if the time is one. What that is defined as is known only once the join's left side is planned.
std::optional<duckdb::ColumnBinding> BindProcessingTime(duckdb::ClientContext &context, duckdb::Binder &binder,
                                                        const std::string &sql);
void RequireProcessingTime(duckdb::LogicalOperator &plan, duckdb::ColumnBinding column);

} // namespace stoker
