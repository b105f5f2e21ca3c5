#include "executor/host/compat/lake_scan_start.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>

namespace stoker {
namespace {

enum class Origin { DUCKLAKE, OTHER_TABLE, GLOB };

//! The other formats copy Parquet's function, so they all have the same start.
std::atomic<duckdb::table_function_init_global_t> start_scan = nullptr;
std::atomic<duckdb::table_function_get_bind_info_t> describe_lake_scan = nullptr;
std::atomic<LakeScanListener> scan_listener = nullptr;

template <Origin ORIGIN>
duckdb::unique_ptr<duckdb::GlobalTableFunctionState> StartAndTell(duckdb::ClientContext &context,
                                                                  duckdb::TableFunctionInitInput &input) {
    auto state = start_scan.load()(context, input);
    StartedScan scan{.files = static_cast<duckdb::MultiFileGlobalState &>(*state).file_list,
                     .is_table = ORIGIN != Origin::GLOB};
    if constexpr (ORIGIN == Origin::DUCKLAKE) {
        auto table = describe_lake_scan.load()(const_cast<duckdb::FunctionData *>(input.bind_data.get())).table;
        scan.lake = &table->ParentCatalog().GetAttached();
    }
    scan_listener.load()(context, scan);
    return state;
}

template <class Function>
bool Remember(std::atomic<Function> &known, Function function) {
    Function before = nullptr;
    return function && (known.compare_exchange_strong(before, function) || before == function);
}

} // namespace

void ListenToLakeScan(duckdb::TableFunction &function, LakeScanListener listener) {
    duckdb::table_function_init_global_t start = nullptr;
    if (function.name == "ducklake_scan" && Remember(describe_lake_scan, function.get_bind_info)) {
        start = StartAndTell<Origin::DUCKLAKE>;
    } else if (function.name == "iceberg_scan" || function.name == "delta_scan") {
        start = StartAndTell<Origin::OTHER_TABLE>;
    } else if (function.name == "read_parquet" || function.name == "parquet_scan") {
        start = StartAndTell<Origin::GLOB>;
    }
    if (start && Remember(start_scan, function.init_global)) {
        scan_listener = listener;
        function.init_global = start;
    }
}

} // namespace stoker
