#pragma once

#include <duckdb/planner/column_binding.hpp>
#include <duckdb/planner/expression.hpp>

#include <optional>
#include <span>

namespace stoker {

using Values = std::vector<duckdb::Value>;

//! A column of a scan, as the conditions on that scan name it.
struct ScannedColumn {
    duckdb::ColumnBinding binding;
    duckdb::LogicalType type;
};

//! Values of the column's type, among which is that of each row that passes all the conditions. They may be more than
//! those. Nothing if the conditions allow values that they do not list.
std::optional<Values> ListedValues(duckdb::ClientContext &context,
                                   std::span<const duckdb::Expression *const> conditions, const ScannedColumn &column);

//! The hash of each key that has one value from each list.
std::vector<uint64_t> HashCombinations(const std::vector<Values> &lists,
                                       const duckdb::vector<duckdb::LogicalType> &types);

} // namespace stoker
