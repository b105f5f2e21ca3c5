#pragma once

#include "common/time.hpp"
#include "executor/source/table_reader.hpp"

#include <duckdb/common/types/column/column_data_collection.hpp>

namespace stoker {

//! How a lake table's rows differ between an earlier snapshot and the one that the context's transaction reads.
//!
//! It compares the files and deletes of the two, since DuckLake's change feed misses rows and repeats others. The
//! caller must know that the table and its columns are the same at both.
class LakeDelta {
public:
    struct Origin {
        int64_t snapshot = 0;
        //! Tells that snapshot from another of its number, after a restore.
        TimePoint snapshot_time;
        //! How many more rows the table has now. A difference that does not add up to this is never given out.
        int64_t growth = 0;
    };

    //! Finds the positions that differ, and reads no data file's rows. Throws if the history does not give them.
    LakeDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, Origin origin);
    ~LakeDelta();

    //! About how many rows must be decoded to get at those: a whole row group for each.
    [[nodiscard]] uint64_t TouchedRows() const;

    //! The columns of each row that came or went, and then 1 or -1. A row that only moved has both.
    std::shared_ptr<duckdb::ColumnDataCollection> Read(const TableReader::Columns &columns);

private:
    struct Comparison;

    duckdb::ClientContext &context;
    std::unique_ptr<Comparison> comparison;
};

} // namespace stoker
