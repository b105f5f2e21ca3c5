#pragma once

#include "executor/source/source.hpp"

namespace stoker {

class LakeTransaction;

//! A lake table's partitioning, sort order and options, which SQL can set but not show.
TableFittings ReadTableFittings(const LakeTransaction &lake, const TableRef &table, int64_t table_id,
                                const std::vector<std::string> &dropped_columns);

} // namespace stoker
