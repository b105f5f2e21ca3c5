#pragma once

namespace duckdb {
class ClientContext;
} // namespace duckdb

namespace stoker {

//! Keeps a lake's schema in memory until each of the session's transactions that changes it has ended.
//!
//! DuckLake pins a schema only until the end of each query, but a new or altered table points into it until COMMIT. If
//! memory runs short in between, or another connection has loaded the same version, COMMIT reads freed memory. Our
//! background work does both, so users' transactions need this as much as ours. Ours need it even if they only read,
//! since a refresh keeps pointers to its tables from one query to the next.
void KeepLakeSchemas(duckdb::ClientContext &context);

} // namespace stoker
