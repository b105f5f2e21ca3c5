#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds system.compute_groups, cached_tables and warm_up_jobs.
void RegisterWarmUpTables(duckdb::ExtensionLoader &loader);

} // namespace stoker
