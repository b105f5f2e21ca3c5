#include "executor/host/compat/lake_scan_start.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>

namespace stoker {
namespace {

enum class Origin { DUCKLAKE, ICEBERG, DELTA, GLOB };

//! The other formats copy Parquet's function, so they all have the same start.
std::atomic<duckdb::table_function_init_global_t> start_scan = nullptr;
std::atomic<duckdb::table_function_get_bind_info_t> describe_lake_scan = nullptr;
template <Origin ORIGIN>
std::atomic<duckdb::table_function_dynamic_to_string_t> profile_scan = nullptr;
std::atomic<const LakeScanListener *> scan_listener = nullptr;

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
    scan_listener.load()->on_start(context, scan);
    return state;
}

template <Origin ORIGIN>
ScanNotes ProfileAndAsk(duckdb::TableFunctionDynamicToStringInput &input) {
    auto notes = profile_scan<ORIGIN>.load()(input);
    // A thread that found no file left to read has no state.
    if (input.local_state && input.global_state) {
        scan_listener.load()->on_profile(
            static_cast<duckdb::MultiFileLocalState &>(*input.local_state).executor.GetContext(),
            static_cast<duckdb::MultiFileGlobalState &>(*input.global_state).file_list, notes);
    }
    return notes;
}

template <class Function>
bool Remember(std::atomic<Function> &known, Function function) {
    Function before = nullptr;
    return function && (known.compare_exchange_strong(before, function) || before == function);
}

template <Origin ORIGIN>
void Wrap(duckdb::TableFunction &function, const LakeScanListener &listener) {
    if (!Remember(start_scan, function.init_global)) {
        return;
    }
    scan_listener = &listener;
    function.init_global = StartAndTell<ORIGIN>;
    if (Remember(profile_scan<ORIGIN>, function.dynamic_to_string)) {
        function.dynamic_to_string = ProfileAndAsk<ORIGIN>;
    }
}

} // namespace

void ListenToLakeScan(duckdb::TableFunction &function, const LakeScanListener &listener) {
    if (function.name == "ducklake_scan" && Remember(describe_lake_scan, function.get_bind_info)) {
        Wrap<Origin::DUCKLAKE>(function, listener);
    } else if (function.name == "iceberg_scan") {
        Wrap<Origin::ICEBERG>(function, listener);
    } else if (function.name == "delta_scan") {
        Wrap<Origin::DELTA>(function, listener);
    } else if (function.name == "read_parquet" || function.name == "parquet_scan") {
        Wrap<Origin::GLOB>(function, listener);
    }
}

} // namespace stoker
