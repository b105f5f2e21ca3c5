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

using ScanNotes = duckdb::InsertionOrderPreservingMap<std::string>;

struct LakeScanListener {
    void (*on_start)(duckdb::ClientContext &, const StartedScan &);
    //! Adds to what a profile says of the scan that started with these files.
    void (*on_profile)(duckdb::ClientContext &, const duckdb::MultiFileList &, ScanNotes &);
};

//! Makes a scan of Parquet files, of any format, call `listener`, and leaves any other function alone. A process has
//! one listener, which must outlive it. DuckDB has no hook for this, so it wraps the function's own callbacks, and
//! reads their state. The tests of reading ahead into later files, and of EXPLAIN ANALYZE, fail if that stops working.
void ListenToLakeScan(duckdb::TableFunction &function, const LakeScanListener &listener);

} // namespace stoker
