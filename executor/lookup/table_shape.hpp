#pragma once

#include "executor/lookup/row_layout.hpp"

#include <string>
#include <vector>

namespace duckdb {
struct MultiFileBindData;
class TableCatalogEntry;
} // namespace duckdb

namespace stoker {

struct LookupIndexDefinition;

//! All that decides what a data file's keys and rows are. Renaming a column leaves it the same.
struct TableShape {
    //! `scan` is the bound scan of the table, and `key` comes from FindKeyColumns.
    TableShape(const duckdb::MultiFileBindData &scan, duckdb::vector<duckdb::column_t> key);

    bool operator==(const TableShape &other) const { return fields == other.fields && key == other.key; }

    [[nodiscard]] duckdb::vector<duckdb::column_t> AllColumns() const;

    duckdb::vector<duckdb::LogicalType> types;
    duckdb::vector<duckdb::column_t> key;
    RowLayout layout;
    //! Each field's id, type and value in files that lack it.
    std::vector<std::string> fields;
};

//! The places of the key's columns. Throws SqlError if the table, as it now is, cannot have this index.
duckdb::vector<duckdb::column_t> FindKeyColumns(const duckdb::TableCatalogEntry &table,
                                                const LookupIndexDefinition &index);

//! Sets `hashes`, and flattens it, from the first `width` columns of `keys`.
void HashKeys(duckdb::DataChunk &keys, size_t width, duckdb::Vector &hashes);

} // namespace stoker
