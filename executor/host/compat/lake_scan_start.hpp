#pragma once

#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <duckdb/function/table_function.hpp>

namespace stoker {

//! The files are those left after pruning, in the scan's order.
using LakeScanListener = void (*)(duckdb::ClientContext &, const duckdb::AttachedDatabase &lake,
                                  const duckdb::MultiFileList &files);

//! Makes a `ducklake_scan` call `listener` when it starts, and leaves any other function alone. A process has one
//! listener. DuckDB has no hook for this, so it wraps the function's own start, and reads the state that this returns.
//! The test of reading ahead into later files fails if that stops working.
void ListenToLakeScan(duckdb::TableFunction &function, LakeScanListener listener);

} // namespace stoker
