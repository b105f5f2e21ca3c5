#pragma once

namespace duckdb {
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! Keeps the connections that DuckLake opens for its metadata from holding the database open.
//!
//! After a failed commit DuckLake never frees the transaction, whose connection owns the database that owns the
//! transaction. The file then stays locked, and opening it again in the same process spins for ever. Our refreshes
//! commit beside the user's statements, so we cause such failures, and must undo their harm.
void WatchLakeConnections(duckdb::DatabaseInstance &database);

} // namespace stoker
