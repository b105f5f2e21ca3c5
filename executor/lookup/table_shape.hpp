#pragma once

#include "executor/lookup/row_layout.hpp"
#include "executor/source/table_scan.hpp"

#include <optional>
#include <string>

namespace duckdb {
class TableCatalogEntry;
} // namespace duckdb

namespace stoker {

struct LookupIndexDefinition;

//! The places of an index's columns in its table.
struct IndexColumns {
    //! Throws SqlError if the table, as it now is, cannot have this index.
    IndexColumns(const duckdb::TableCatalogEntry &table, const LookupIndexDefinition &index);
    bool operator==(const IndexColumns &) const = default;

    duckdb::vector<duckdb::column_t> key;
    std::optional<duckdb::column_t> sequence;
    //! Whether it picks one of a key's rows, for which it needs their ids.
    bool picks_rows = false;
};

//! All that decides what a data file's keys and rows are. Renaming a column leaves it the same.
struct TableShape : IndexColumns, StoredColumns {
    TableShape(StoredColumns stored, IndexColumns columns);

    bool operator==(const TableShape &other) const { return fields == other.fields && IndexColumns::operator==(other); }

    [[nodiscard]] duckdb::vector<duckdb::column_t> AllColumns() const;
    [[nodiscard]] duckdb::vector<duckdb::LogicalType> KeyTypes() const;
    //! Differs between two indexes on the same fields whose stored keys do.
    [[nodiscard]] std::string DescribeKey() const;

    RowLayout layout;
};

//! Sets `hashes`, and flattens it, from the first `width` columns of `keys`.
void HashKeys(duckdb::DataChunk &keys, size_t width, duckdb::Vector &hashes);

} // namespace stoker
