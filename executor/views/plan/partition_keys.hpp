#pragma once

#include "analyzer/environment.hpp"
#include "catalog/views/view_definition.hpp"

namespace stoker {

//! Throws SqlError unless each key of the view's PARTITION BY is an expression of these columns. Which functions it may
//! call is left to the lake.
void CheckPartitionKeys(const ViewDefinition &view, const std::vector<ColumnInfo> &columns);

} // namespace stoker
