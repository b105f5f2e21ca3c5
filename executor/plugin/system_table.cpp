#include "executor/plugin/system_table.hpp"

#include "common/json.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/threaded_call.hpp"
#include "executor/plugin/user_error.hpp"
#include "executor/runtime/runtime.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/parser.hpp>

namespace stoker {

namespace {

struct SystemFunction final : duckdb::TableFunctionInfo {
    explicit SystemFunction(UntypedSystemTable table) : table(std::move(table)) {}

    const UntypedSystemTable table;
};

struct BoundScan final : duckdb::TableFunctionData {
    //! The system catalog owns it.
    const UntypedSystemTable *table = nullptr;
    std::vector<duckdb::Value> arguments;
};

struct ScanState final : duckdb::GlobalTableFunctionState {
    std::shared_ptr<Runtime> runtime;
    UntypedSystemTable::Rows rows;
    size_t next_row = 0;
    std::optional<ThreadedCall> call;
};

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext &, duckdb::TableFunctionBindInput &input,
                                              duckdb::vector<duckdb::LogicalType> &types,
                                              duckdb::vector<std::string> &names) {
    auto bound = duckdb::make_uniq<BoundScan>();
    bound->table = &input.info->Cast<SystemFunction>().table;
    bound->arguments = input.inputs;
    names = bound->table->names;
    types = bound->table->types;
    return bound;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> Prepare(duckdb::ClientContext &,
                                                             duckdb::TableFunctionInitInput &) {
    return duckdb::make_uniq<ScanState>();
}

UntypedSystemTable::Rows Read(const BoundScan &bound, Runtime &runtime, const std::stop_token &stop) {
    try {
        runtime.SyncCatalog(stop);
    } catch (const std::exception &) {
        // An outage is when statuses matter most, so the last known definitions will do. No rows at all would mislead.
        if (!runtime.IsLoaded() && bound.table->without_definitions == WithoutDefinitions::FAIL) {
            throw;
        }
    }
    return bound.table->read({runtime, stop, bound.arguments});
}

void Scan(duckdb::ClientContext &context, duckdb::TableFunctionInput &input, duckdb::DataChunk &output) {
    const auto &bound = input.bind_data->Cast<BoundScan>();
    auto &state = input.global_state->Cast<ScanState>();
    try {
        if (!state.call) {
            state.runtime = RuntimeOf(context);
            state.call.emplace(state.runtime->Stopping(), [&state, bound](const std::stop_token &stop) {
                state.rows = Read(bound, *state.runtime, stop);
            });
        }
        if (!state.call->Await(context, input)) {
            return;
        }
        duckdb::idx_t count = 0;
        for (; count < STANDARD_VECTOR_SIZE && state.next_row < state.rows.size(); count++) {
            const auto &row = state.rows[state.next_row++];
            for (duckdb::idx_t column = 0; column < output.ColumnCount(); column++) {
                output.SetValue(column, count, row.at(column));
            }
        }
        output.SetCardinality(count);
    } catch (const std::exception &error) {
        ThrowForUser(error);
    }
}

} // namespace

void UntypedSystemTable::Register(duckdb::ExtensionLoader &loader, const std::string &name,
                                  const duckdb::vector<duckdb::LogicalType> &arguments) const {
    const auto function = arguments.empty() ? "stoker_" + name : name;
    duckdb::TableFunction table_function(function, arguments, Scan, Bind, Prepare);
    table_function.function_info = duckdb::make_shared_ptr<SystemFunction>(*this);
    loader.RegisterFunction(std::move(table_function));
    if (!arguments.empty()) {
        return;
    }
    duckdb::CreateViewInfo view(SYSTEM_CATALOG, DEFAULT_SCHEMA, name);
    view.names = names;
    view.types = types;
    view.query = duckdb::CreateViewInfo::ParseSelect("SELECT * FROM system.main." + function + "()");
    view.internal = true;
    view.temporary = true;
    auto &database = loader.GetDatabaseInstance();
    duckdb::Catalog::GetSystemCatalog(database).CreateView(duckdb::CatalogTransaction::GetSystemTransaction(database),
                                                           view);
}

duckdb::Value TextOrNull(const std::string &text) {
    return text.empty() ? duckdb::Value(duckdb::LogicalType::VARCHAR) : SystemValue(text);
}

duckdb::Value SystemValue(std::string_view text) {
    return {ValidUtf8(std::string(text))};
}

duckdb::Value SystemValue(Duration span) {
    return duckdb::Value::BIGINT(span / std::chrono::milliseconds(1));
}

duckdb::Value SystemValue(TimePoint time) {
    return duckdb::Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(time.time_since_epoch().count()));
}

} // namespace stoker
