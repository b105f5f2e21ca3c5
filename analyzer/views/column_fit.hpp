#pragma once

#include "analyzer/environment.hpp"
#include "catalog/views/view_definition.hpp"

namespace stoker {

//! Names the first column that an APPEND view's table and its query disagree on.
std::string DescribeMisfit(const std::vector<ColumnInfo> &stored, const std::vector<ColumnInfo> &wanted);

//! The place of the first listed name that the query gives to a column at another place. A list can be read by name
//! or by position, and for such a list the two differ.
std::optional<size_t> FindMisplacedColumn(const std::vector<ViewColumn> &list, const std::vector<std::string> &query);

} // namespace stoker
