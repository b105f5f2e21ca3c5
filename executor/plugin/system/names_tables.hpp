#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds `system.lake_tables`.
void RegisterNamesTables(duckdb::ExtensionLoader &loader);

} // namespace stoker
