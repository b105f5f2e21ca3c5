#pragma once

#include <functional>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! Connects the log, and starts watching sessions for their claims and their connection settings.
//! Call it once, before any background work starts.
void RegisterHostHooks(duckdb::DatabaseInstance &database);

//! Calls `prepare` for each connection that is open now or opens later, ours too (see IsBackground). DuckDB's list of
//! connections may be locked, so it should do no more than add a ClientContextState.
void WatchConnections(duckdb::DatabaseInstance &database, std::function<void(duckdb::ClientContext &)> prepare);

} // namespace stoker
