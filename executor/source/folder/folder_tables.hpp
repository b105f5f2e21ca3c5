#pragma once

#include "catalog/table_ref.hpp"
#include "executor/source/folder/folder_listing.hpp"

namespace duckdb {
class LogicalGet;
class LogicalOperator;
class TableCatalogEntry;
} // namespace duckdb

// Globs as tables. A folder has no snapshots, so the first listing that Stoker takes stands for one: through the
// transaction on a background connection, and through the statement on a user's.
namespace stoker {

bool ReadsParquet(const std::string &table_function);
//! Those that a scan of Parquet files reads. Empty for any other scan, and for one that cannot be followed.
std::vector<TableRef> GlobsOf(const duckdb::LogicalGet &scan);

const std::vector<FolderFile> &PinnedFiles(duckdb::ClientContext &context, const std::string &glob);
//! Has the plan's scans of pinned globs read just the pinned files.
void ReadPinnedFiles(duckdb::ClientContext &context, duckdb::LogicalOperator &plan);

//! A table that reads the pinned files as this scan of one glob would. It lasts as long as the pin. Else null.
duckdb::TableCatalogEntry *FolderTableOf(duckdb::ClientContext &context, const duckdb::LogicalGet &scan);
//! Nothing for any other table.
std::optional<TableRef> GlobOfTable(const duckdb::TableCatalogEntry &table);

} // namespace stoker
