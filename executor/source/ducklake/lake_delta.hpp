#pragma once

#include "common/time.hpp"
#include "executor/source/table_delta.hpp"
#include "executor/source/table_reader.hpp"

namespace stoker {

//! How a lake table's rows differ between an earlier snapshot and the one that the context's transaction reads.
//!
//! It compares the files and deletes of the two, since DuckLake's change feed misses rows and repeats others. The
//! caller must know that the table and its columns are the same at both.
class LakeDelta final : public TableDelta {
public:
    struct Origin {
        int64_t table_id = 0;
        int64_t snapshot = 0;
        //! Tells that snapshot from another of its number, after a restore.
        TimePoint snapshot_time;
        //! How many more rows the table has now. A difference that does not add up to this is never given out.
        int64_t growth = 0;
    };

    //! Finds the positions that differ, and reads no data file's rows. Throws if the history does not give them.
    LakeDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, Origin origin);
    ~LakeDelta() override;

    //! A whole row group for each position.
    [[nodiscard]] uint64_t TouchedRows() const override;
    std::shared_ptr<duckdb::ColumnDataCollection> Read(const TableReader::Columns &columns) override;

private:
    struct Comparison;

    duckdb::ClientContext &context;
    std::unique_ptr<Comparison> comparison;
};

} // namespace stoker
