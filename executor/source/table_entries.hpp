#pragma once

#include "analyzer/environment.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace stoker {

// These look in the context's open transaction, and throw if the database is not attached.

//! The table or plain view of that name.
duckdb::optional_ptr<duckdb::CatalogEntry> FindEntry(duckdb::ClientContext &context, const TableRef &table);
//! Null for a plain view too.
duckdb::optional_ptr<duckdb::TableCatalogEntry> FindTableEntry(duckdb::ClientContext &context, const TableRef &table);
//! Whether the entry, which may be a glob's, is that table.
bool IsEntryOf(const duckdb::TableCatalogEntry &entry, const TableRef &table);
//! The table that a plan's scan reads, if it has one or is a scan of one glob.
duckdb::TableCatalogEntry *TableOfScan(duckdb::ClientContext &context, const duckdb::LogicalGet &scan);
//! Spelled as the database spells it.
std::optional<TableInfo> DescribeTable(duckdb::ClientContext &context, const TableRef &table);

//! Whether an expression names one of the columns.
bool MentionsAny(std::string_view expression, const std::vector<std::string> &columns);

} // namespace stoker
