#pragma once

#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <duckdb/function/table_function.hpp>

namespace stoker {

struct StartedScan {
    //! Those left after pruning, in the scan's order.
    const duckdb::MultiFileList &files;
    //! Null unless it is DuckLake's.
    const duckdb::AttachedDatabase *lake = nullptr;
    //! A table's format lists them, and never writes to one name twice. Else they are a glob's.
    bool is_table = true;
};

using LakeScanListener = void (*)(duckdb::ClientContext &, const StartedScan &);

//! Makes a scan of Parquet files, of any format, call `listener` when it starts, and leaves any other function alone.
//! A process has one listener. DuckDB has no hook for this, so it wraps the function's own start, and reads the state
//! that this returns. The tests of reading ahead into later files fail if that stops working.
void ListenToLakeScan(duckdb::TableFunction &function, LakeScanListener listener);

} // namespace stoker
