#pragma once

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! DuckDB scans a SQLite table on new connections, outside the transaction, unless that has written. With a write-ahead
//! log it then misses rows that move meanwhile, as a lake's metadata does in a flush or a merge. This keeps the
//! session's scans inside its transaction, on one thread. It does nothing until the sqlite extension has loaded.
void ScanSqliteInTransaction(duckdb::ClientContext &context);

} // namespace stoker
