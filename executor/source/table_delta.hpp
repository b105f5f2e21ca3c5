#pragma once

#include <duckdb/common/types/column/column_data_collection.hpp>

namespace stoker {

//! How a table's rows differ between an earlier version and the one that a transaction reads.
class TableDelta {
public:
    virtual ~TableDelta() = default;

    //! About how many rows must be decoded to get at those that differ.
    [[nodiscard]] virtual uint64_t TouchedRows() const = 0;
    //! The columns of each row that came or went, and then 1 or -1. A row that only moved has both.
    virtual std::shared_ptr<duckdb::ColumnDataCollection> Read(const duckdb::vector<duckdb::column_t> &columns) = 0;
};

} // namespace stoker
