#pragma once

#include <functional>
#include <memory>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
class ExtensionLoader;
} // namespace duckdb

namespace stoker {

class Clock;
class Runtime;

//! Adds Stoker to a database. A null clock means the system's.
void LoadStoker(duckdb::ExtensionLoader &loader, std::shared_ptr<Clock> clock = nullptr);

//! The database's runtime, with its definitions read. Null while none runs, as at close. Cheap, and never throws.
//! Hold it for no longer than a statement: changing stoker_store, stoker_role or stoker_cache_directory replaces it.
std::shared_ptr<Runtime> FindRuntime(duckdb::DatabaseInstance &database);
//! The same, but throws in place of giving null.
std::shared_ptr<Runtime> RuntimeOf(duckdb::ClientContext &context);

//! Calls `on_start` with the present runtime and with each later one. It must be quick, and run no SQL.
void WatchRuntimes(duckdb::DatabaseInstance &database, std::function<void(Runtime &)> on_start);

} // namespace stoker
