#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds `system.lake_tables`, and the hook that keeps the lake feed out of the way of ATTACH.
void RegisterNames(duckdb::ExtensionLoader &loader);

} // namespace stoker
