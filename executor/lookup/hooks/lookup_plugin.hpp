#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds `proctime()`, the functions and optimizer hooks behind lookups, and `system.lookup_indexes`.
void RegisterLookup(duckdb::ExtensionLoader &loader);

} // namespace stoker
