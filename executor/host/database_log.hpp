#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! Sends Stoker's log to the database's logger, for as long as the database lives.
void ConnectLog(duckdb::DatabaseInstance &database);
//! For a thread that works for this database alone: the process's other databases do not get its entries.
void LogThreadTo(duckdb::DatabaseInstance &database);

} // namespace stoker
