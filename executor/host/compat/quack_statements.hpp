#pragma once

namespace duckdb {
class ClientContext;
} // namespace duckdb

namespace stoker {

//! Keeps this connection's statements to a catalog on quack from failing others. Calling it again does nothing.
//!
//! - All of an attachment's statements share one session on the server, where each closes the result of the last. So a
//!   poll would fail a user's query whose metadata takes several fetches. The statements now take turns.
//! - DuckLake finds out whether a metadata table exists by a query that may fail, and only afterwards renews its local
//!   transaction. A scan on another thread fails if it comes in between. The renewal is now part of the failure.
void OrderQuackStatements(duckdb::ClientContext &connection);

} // namespace stoker
