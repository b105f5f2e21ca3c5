#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds `system.lakes`, `system.lake_tables` and `system.lake_files`.
void RegisterNamesTables(duckdb::ExtensionLoader &loader);

} // namespace stoker
