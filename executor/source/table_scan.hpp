#pragma once

#include "executor/source/lake_state.hpp"

#include <duckdb/common/types.hpp>

#include <optional>

namespace duckdb {
class ClientContext;
struct FunctionData;
class LogicalGet;
class TableCatalogEntry;
} // namespace duckdb

// What a statement's own scans of a lake table read, for those who would answer in their place.
// Each call that takes a context works in its open transaction.
namespace stoker {

//! A table's columns, as its files hold them. Renaming one leaves them the same.
struct StoredColumns {
    duckdb::vector<duckdb::LogicalType> types;
    //! Differs wherever the same file would be read as other rows.
    std::string fields;
};

//! `scan` is the bind data of a scan of a lake table.
StoredColumns ColumnsOfScan(const duckdb::FunctionData &scan);

//! The table, if it is one that a TableReader can read. It is cheap enough to ask of every scan.
duckdb::TableCatalogEntry *ScannedLakeTable(const duckdb::LogicalGet &scan);

//! The snapshot whose rows are exactly those of the scan. Nothing if it reads changes, or if the transaction has
//! written the table.
std::optional<SnapshotId> ScannedSnapshot(duckdb::ClientContext &context, const duckdb::LogicalGet &scan);

SnapshotId TransactionSnapshot(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table);

//! When that snapshot was committed, which tells it from one of the same number before a restore. It costs a query,
//! so it is left out for a catalog that cannot be restored while it is attached.
std::optional<TimePoint> CommitTimeIfRestorable(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                SnapshotId snapshot);

//! Whether the table's database is attached at a past snapshot.
bool IsPinned(duckdb::TableCatalogEntry &table);

} // namespace stoker
