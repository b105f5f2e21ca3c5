#pragma once

namespace duckdb {
class ClientContext;
class ExtensionLoader;
} // namespace duckdb

namespace stoker {

//! Adds `proctime()`, the functions and optimizer hooks behind lookups, and `system.lookup_indexes`.
void RegisterLookup(duckdb::ExtensionLoader &loader);

//! Whether the statement that is running, or committing, was planned on a lookup index.
bool HasLookedUp(duckdb::ClientContext &context);

} // namespace stoker
