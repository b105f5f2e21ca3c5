#pragma once

#include <duckdb/common/open_file_info.hpp>
#include <duckdb/function/table_function.hpp>

namespace stoker {

struct DrivenScan {
    const duckdb::TableFunction &function;
    //! Of a scan of Parquet files, whatever their table's format.
    duckdb::FunctionData &bind_data;
    //! A virtual column must be a BIGINT.
    duckdb::vector<duckdb::column_t> columns;
    duckdb::TableFilterSet *filters = nullptr;
    //! If it is given, the other files are not opened. A filter on `filename` would read the footer of each.
    std::function<bool(const duckdb::OpenFileInfo &)> is_wanted;
};

//! Runs the scan through its callbacks, on this thread and in the context's open transaction. So it works while the
//! session is in a statement. Throws once that is interrupted.
void Drive(duckdb::ClientContext &context, const DrivenScan &scan,
           const std::function<void(duckdb::DataChunk &)> &consume);

} // namespace stoker
