#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! Connects the log, and starts watching sessions for their claims and their connection settings.
//! Call it once, before any background work starts.
void RegisterHostHooks(duckdb::DatabaseInstance &database);

} // namespace stoker
