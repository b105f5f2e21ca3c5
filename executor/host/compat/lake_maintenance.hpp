#pragma once

namespace duckdb {
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! Keeps refreshes from failing DuckLake's flush, merge, rewrite, expiry and cleanups, and so its CHECKPOINT.
//!
//! DuckDB has no hook before a table function binds, and a flush does its work as it binds. So this changes the
//! functions' entries in the catalog, now or when DuckLake loads:
//!
//! - In autocommit a call runs on a connection of its own, where it can be repeated (lake_maintenance_call.hpp).
//! - In a user's transaction it cannot be, so a flush there leaves out the tables that each refresh updates.
//!   So does any flush of a catalog that has no transactions.
//! - A flush runs on one thread at a time (serial_statement.hpp).
//! - These calls, set_option and add_data_files do not say that they write, so they ask for the commit guard here.
void WrapLakeMaintenance(duckdb::DatabaseInstance &database);

} // namespace stoker
