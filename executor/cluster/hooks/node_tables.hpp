#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! `system.compute_nodes`
void RegisterNodeTables(duckdb::ExtensionLoader &loader);

} // namespace stoker
