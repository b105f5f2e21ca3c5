#include "executor/cache/hooks/cache_plugin.hpp"

#include "executor/cache/hooks/cache_file_system.hpp"
#include "executor/cache/hooks/query_files.hpp"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

namespace stoker {

namespace {

std::atomic<duckdb::table_function_init_global_t> start_lake_scan = nullptr;

//! Only the started scan knows which files are left after pruning, and their order.
duckdb::unique_ptr<duckdb::GlobalTableFunctionState> StartWatchedScan(duckdb::ClientContext &context,
                                                                      duckdb::TableFunctionInitInput &input) {
    auto state = start_lake_scan.load()(context, input);
    QueryFiles::Of(context).ExpectScan(context, static_cast<duckdb::MultiFileGlobalState &>(*state).file_list);
    return state;
}

void WatchLakeScans(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan) {
    for (auto &child : plan->children) {
        WatchLakeScans(input, child);
    }
    if (plan->type != duckdb::LogicalOperatorType::LOGICAL_GET) {
        return;
    }
    auto &function = plan->Cast<duckdb::LogicalGet>().function;
    duckdb::table_function_init_global_t known = nullptr;
    if (function.name == "ducklake_scan" &&
        (start_lake_scan.compare_exchange_strong(known, function.init_global) || known == function.init_global)) {
        function.init_global = StartWatchedScan;
    }
}

} // namespace

void RegisterCache(duckdb::ExtensionLoader &loader) {
    auto &database = loader.GetDatabaseInstance();
    database.GetFileSystem().RegisterSubSystem(MakeCacheFileSystem(database));
    duckdb::OptimizerExtension watcher;
    watcher.optimize_function = WatchLakeScans;
    duckdb::OptimizerExtension::Register(database.config, std::move(watcher));
}

} // namespace stoker
