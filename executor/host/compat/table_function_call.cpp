#include "executor/host/compat/table_function_call.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/execution/execution_context.hpp>
#include <duckdb/parallel/thread_context.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

#include <numeric>

namespace stoker {

duckdb::unique_ptr<duckdb::MaterializedQueryResult> RunTableFunction(duckdb::ClientContext &context,
                                                                     const std::string &name,
                                                                     duckdb::vector<duckdb::Value> arguments,
                                                                     duckdb::named_parameter_map_t named) {
    auto function = duckdb::Catalog::GetSystemCatalog(context)
                        .GetEntry<duckdb::TableFunctionCatalogEntry>(context, DEFAULT_SCHEMA, name)
                        .functions.GetFunctionByOffset(0);
    duckdb::vector<duckdb::LogicalType> types;
    duckdb::vector<std::string> names;
    const duckdb::TableFunctionRef reference;
    duckdb::TableFunctionBindInput bind(arguments, named, types, names, function.function_info.get(), nullptr, function,
                                        reference);
    const auto bound = function.bind(context, bind, types, names);

    duckdb::vector<duckdb::column_t> columns(types.size());
    std::iota(columns.begin(), columns.end(), 0);
    duckdb::TableFunctionInitInput init(bound.get(), columns, {}, nullptr);
    duckdb::ThreadContext thread(context);
    duckdb::ExecutionContext execution(context, thread, nullptr);
    const auto global = function.init_global ? function.init_global(context, init) : nullptr;
    const auto local = function.init_local ? function.init_local(execution, init, global.get()) : nullptr;

    duckdb::TableFunctionInput input(bound.get(), local.get(), global.get());
    duckdb::DataChunk chunk;
    chunk.Initialize(context, types);
    auto rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(), types);
    do {
        chunk.Reset();
        function.function(context, input, chunk);
        rows->Append(chunk);
    } while (chunk.size() > 0);
    return duckdb::make_uniq<duckdb::MaterializedQueryResult>(duckdb::StatementType::SELECT_STATEMENT,
                                                              duckdb::StatementProperties(), names, std::move(rows),
                                                              context.GetClientProperties());
}

std::vector<std::vector<duckdb::Value>> CallTableFunction(duckdb::ClientContext &context, const std::string &name,
                                                          duckdb::vector<duckdb::Value> arguments,
                                                          duckdb::named_parameter_map_t named) {
    const auto result = RunTableFunction(context, name, std::move(arguments), std::move(named));
    std::vector<std::vector<duckdb::Value>> rows;
    for (const auto &found : result->Collection().Rows()) {
        auto &row = rows.emplace_back();
        for (duckdb::idx_t column = 0; column < result->ColumnCount(); column++) {
            row.push_back(found.GetValue(column));
        }
    }
    return rows;
}

} // namespace stoker
