#pragma once

#include <duckdb/common/types.hpp>

#include <string>

namespace stoker {

//! The type in which a lake holds the column's values exactly. Throws SqlError, saying what to cast to, if none does.
duckdb::LogicalType TypeInLake(const std::string &column, const duckdb::LogicalType &type);
bool HoldsHugeInteger(const duckdb::LogicalType &type);

} // namespace stoker
