#include "executor/cache/hooks/cache_plugin.hpp"

#include "executor/cache/hooks/cache_file_system.hpp"
#include "executor/cache/hooks/query_files.hpp"
#include "executor/host/compat/file_system_order.hpp"
#include "executor/host/compat/lake_scan_start.hpp"
#include "executor/host/planner_passes.hpp"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

namespace stoker {

namespace {

constexpr LakeScanListener SCAN_LISTENER{QueryFiles::ExpectScan, QueryFiles::DescribeScan};

void WatchLakeScans(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan) {
    for (auto &child : plan->children) {
        WatchLakeScans(input, child);
    }
    if (plan->type == duckdb::LogicalOperatorType::LOGICAL_GET) {
        ListenToLakeScan(plan->Cast<duckdb::LogicalGet>().function, SCAN_LISTENER);
    }
}

} // namespace

void RegisterCache(duckdb::ExtensionLoader &loader) {
    auto &database = loader.GetDatabaseInstance();
    RegisterFirst(database, MakeCacheFileSystem(database));
    RegisterPass(database, OptimizePass::WATCH_LAKE_SCANS, WatchLakeScans);
}

} // namespace stoker
