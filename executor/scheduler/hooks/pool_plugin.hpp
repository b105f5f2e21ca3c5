#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds `system.execution_pools`, `execution_queue` and `execution_history`, and `stoker_next_refresh`.
void RegisterPools(duckdb::ExtensionLoader &loader);

} // namespace stoker
