#pragma once

namespace duckdb {
class ExtensionLoader;
} // namespace duckdb

namespace stoker {

//! Puts the disk cache in front of the database's remote file systems.
void RegisterCache(duckdb::ExtensionLoader &loader);

} // namespace stoker
