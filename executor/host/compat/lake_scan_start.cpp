#include "executor/host/compat/lake_scan_start.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>

namespace stoker {
namespace {

std::atomic<duckdb::table_function_init_global_t> start_scan = nullptr;
std::atomic<duckdb::table_function_get_bind_info_t> describe_scan = nullptr;
std::atomic<LakeScanListener> scan_listener = nullptr;

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> StartAndTell(duckdb::ClientContext &context,
                                                                  duckdb::TableFunctionInitInput &input) {
    auto state = start_scan.load()(context, input);
    auto table = describe_scan.load()(const_cast<duckdb::FunctionData *>(input.bind_data.get())).table;
    scan_listener.load()(context, table->ParentCatalog().GetAttached(),
                         static_cast<duckdb::MultiFileGlobalState &>(*state).file_list);
    return state;
}

template <class Function>
bool Remember(std::atomic<Function> &known, Function function) {
    Function before = nullptr;
    return function && (known.compare_exchange_strong(before, function) || before == function);
}

} // namespace

void ListenToLakeScan(duckdb::TableFunction &function, LakeScanListener listener) {
    if (function.name == "ducklake_scan" && Remember(start_scan, function.init_global) &&
        Remember(describe_scan, function.get_bind_info)) {
        scan_listener = listener;
        function.init_global = StartAndTell;
    }
}

} // namespace stoker
