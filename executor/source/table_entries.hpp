#pragma once

#include "analyzer/environment.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace stoker {

// These look in the context's open transaction, and throw if the database is not attached.

//! The table or plain view of that name.
duckdb::optional_ptr<duckdb::CatalogEntry> FindEntry(duckdb::ClientContext &context, const TableRef &table);
//! Null for a plain view too.
duckdb::optional_ptr<duckdb::TableCatalogEntry> FindTableEntry(duckdb::ClientContext &context, const TableRef &table);
//! Spelled as the database spells it.
std::optional<TableInfo> DescribeTable(duckdb::ClientContext &context, const TableRef &table);

//! Whether an expression names one of the columns.
bool MentionsAny(std::string_view expression, const std::vector<std::string> &columns);

} // namespace stoker
