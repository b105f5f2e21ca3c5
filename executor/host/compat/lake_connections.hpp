#pragma once

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

using ConnectionHook = void (*)(duckdb::ClientContext &);

//! Keeps the connections that DuckLake opens for its metadata from holding the database open.
//!
//! After a failed commit DuckLake never frees the transaction, whose connection owns the database that owns the
//! transaction. The file then stays locked, and opening it again in the same process spins for ever. Our refreshes
//! commit beside the user's statements, so we cause such failures, and must undo their harm.
//! `on_found` is called for each such connection, which until then looked like a user's.
void WatchLakeConnections(duckdb::DatabaseInstance &database, ConnectionHook on_found);

} // namespace stoker
