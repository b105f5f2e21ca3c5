#include "executor/lookup/hooks/lookup_plugin.hpp"

#include "common/sql_error.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/lookup/planner/join_rewrite.hpp"
#include "executor/lookup/planner/logical_lookup_join.hpp"
#include "executor/lookup/planner/lookup_table.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "parser/lookup_rewrite.hpp"

#include <duckdb/catalog/default/default_functions.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

namespace stoker {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

std::shared_ptr<LookupService> LookupsOf(duckdb::ClientContext &context) {
    const auto runtime = RuntimeOf(context);
    if (const auto error = runtime->IsLoaded() ? std::nullopt : runtime->StoreError()) {
        throw SqlError("the lookup indexes cannot be read: {}", *error);
    }
    return {runtime, &runtime->Lookups()};
}

//! A position would be one in generated text, so none is shown.
template <class Step>
auto ReportingMistakes(Step step) {
    try {
        return step();
    } catch (const SqlError &error) {
        throw duckdb::Exception(duckdb::ExceptionType::BINDER, error.what());
    }
}

void RegisterJoin(duckdb::ExtensionLoader &loader) {
    const duckdb::DefaultMacro proctime{DEFAULT_SCHEMA, "proctime", {nullptr}, {{nullptr, nullptr}}, "now()"};
    loader.RegisterFunction(*duckdb::DefaultFunctionGenerator::CreateInternalMacroInfo(proctime));
    loader.RegisterFunction(NewestRowFunction());

    duckdb::TableFunction table(LOOKUP_FUNCTION, {LogicalType::VARCHAR, LogicalType::VARCHAR}, nullptr);
    table.varargs = LogicalType::VARCHAR;
    table.bind_replace = [](duckdb::ClientContext &context, duckdb::TableFunctionBindInput &input) {
        return ReportingMistakes([&] { return BindLookupTable(context, input, *LookupsOf(context)); });
    };
    loader.RegisterFunction(std::move(table));

    duckdb::OptimizerExtension optimizer;
    optimizer.pre_optimize_function = [](duckdb::OptimizerExtensionInput &input,
                                         duckdb::unique_ptr<duckdb::LogicalOperator> &plan) {
        ReportingMistakes([&] { RewriteLookupPlan(input, plan, [&] { return LookupsOf(input.context); }); });
    };
    optimizer.optimize_function = SkipUnusedLookupColumns;
    auto &config = loader.GetDatabaseInstance().config;
    duckdb::OptimizerExtension::Register(config, optimizer);
    duckdb::OperatorExtension::Register(config, LogicalLookupJoin::Reader());
}

SystemRows ReadLookupIndexes(const SystemScan &scan) {
    SystemRows rows;
    for (const auto &status : scan.runtime.Lookups().Status()) {
        const auto &index = status.definition;
        rows.push_back({index.table.database, index.table.schema, index.table.name, index.KeySql(),
                        std::string(ToString(index.options.cache)), Value::BOOLEAN(index.options.async),
                        IntegerOrNull(status.snapshot), MillisecondsOrNull(status.lag)});
        for (const auto count : {status.disk_bytes, status.memory_bytes, status.data_files, status.cached_files,
                                 status.probes, status.hits, status.blocking_builds, status.background_builds}) {
            rows.back().push_back(Value::UBIGINT(count));
        }
        rows.back().push_back(TextOrNull(status.error));
    }
    return rows;
}

} // namespace

void RegisterLookup(duckdb::ExtensionLoader &loader) {
    RegisterJoin(loader);
    RegisterSystemTable(loader, "lookup_indexes",
                        {{"database", LogicalType::VARCHAR},
                         {"schema", LogicalType::VARCHAR},
                         {"table_name", LogicalType::VARCHAR},
                         {"key", LogicalType::VARCHAR},
                         {"mode", LogicalType::VARCHAR},
                         {"async", LogicalType::BOOLEAN},
                         {"snapshot", LogicalType::BIGINT},
                         {"lag_ms", LogicalType::BIGINT},
                         {"disk_bytes", LogicalType::BIGINT},
                         {"memory_bytes", LogicalType::BIGINT},
                         {"data_files", LogicalType::BIGINT},
                         {"cached_files", LogicalType::BIGINT},
                         {"probes", LogicalType::BIGINT},
                         {"hits", LogicalType::BIGINT},
                         {"blocking_builds", LogicalType::BIGINT},
                         {"background_builds", LogicalType::BIGINT},
                         {"error", LogicalType::VARCHAR}},
                        ReadLookupIndexes);
}

} // namespace stoker
