#include "executor/lookup/hooks/lookup_plugin.hpp"

#include "common/sql_error.hpp"
#include "executor/host/planner_passes.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/lookup/planner/join_rewrite.hpp"
#include "executor/lookup/planner/logical_lookup_join.hpp"
#include "executor/lookup/planner/lookup_session.hpp"
#include "executor/lookup/planner/lookup_table.hpp"
#include "executor/lookup/planner/scan_rewrite.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "parser/lookup_rewrite.hpp"

#include <duckdb/catalog/default/default_functions.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

namespace stoker {
namespace {

using duckdb::LogicalType;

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

    auto &database = loader.GetDatabaseInstance();
    RegisterPass(database, PreOptimizePass::REWRITE_LOOKUP_JOINS, [](auto &input, auto &plan) {
        ReportingMistakes([&] { RewriteLookupPlan(input, plan, [&] { return LookupsOf(input.context); }); });
    });
    RegisterPass(database, OptimizePass::SKIP_UNUSED_LOOKUP_COLUMNS, SkipUnusedLookupColumns);
    duckdb::OperatorExtension::Register(database.config, LogicalLookupJoin::Reader());
}

void RegisterPlainLookups(duckdb::DatabaseInstance &database) {
    const FindLookups find = [&database]() -> std::shared_ptr<LookupService> {
        const auto runtime = FindRuntime(database);
        return runtime ? std::shared_ptr<LookupService>(runtime, &runtime->Lookups()) : nullptr;
    };
    RegisterPass(database, PreOptimizePass::KEEP_KEY_SCANS_WHOLE,
                 [find](auto &input, auto &plan) { KeepKeyScansWhole(input.context, *plan, find); });
    RegisterPass(database, OptimizePass::USE_LOOKUP_INDEXES,
                 [find](auto &input, auto &plan) { UseLookupIndexes(input.context, plan, find); });
}

void RegisterStatus(duckdb::ExtensionLoader &loader) {
    using Row = LookupIndexStatus;
    using Type = LogicalType;
    const SystemTable<Row> indexes{
        .name = "lookup_indexes",
        .read = [](const SystemScan &scan) { return scan.runtime.Lookups().Status(); },
        .columns = {{"database", Type::VARCHAR, [](const Row &row) { return row.definition.table.database; }},
                    {"schema", Type::VARCHAR, [](const Row &row) { return row.definition.table.schema; }},
                    {"table_name", Type::VARCHAR, [](const Row &row) { return row.definition.table.name; }},
                    {"key", Type::VARCHAR, [](const Row &row) { return row.definition.KeySql(); }},
                    {"mode", Type::VARCHAR, [](const Row &row) { return ToString(row.definition.options.cache); }},
                    {"async", Type::BOOLEAN, [](const Row &row) { return row.definition.options.async; }},
                    {"snapshot", Type::BIGINT, &Row::snapshot},
                    {"lag_ms", Type::BIGINT, &Row::lag},
                    {"disk_bytes", Type::BIGINT, &Row::disk_bytes},
                    {"memory_bytes", Type::BIGINT, &Row::memory_bytes},
                    {"data_files", Type::BIGINT, &Row::data_files},
                    {"cached_files", Type::BIGINT, &Row::cached_files},
                    {"probes", Type::BIGINT, &Row::probes},
                    {"hits", Type::BIGINT, &Row::hits},
                    {"blocking_builds", Type::BIGINT, &Row::blocking_builds},
                    {"background_builds", Type::BIGINT, &Row::background_builds},
                    {"error", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.error); }},
                    {"name", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.definition.name); }},
                    {"sequence_field", Type::VARCHAR, [](const Row &row) { return row.definition.sequence_field; }},
                    {"compute_group", Type::VARCHAR, [](const Row &row) { return row.definition.compute_group; }},
                    {"fallback_scans", Type::BIGINT, &Row::fallback_scans}}};
    RegisterSystemTable(loader, indexes);
}

} // namespace

void RegisterLookup(duckdb::ExtensionLoader &loader) {
    RegisterJoin(loader);
    RegisterPlainLookups(loader.GetDatabaseInstance());
    RegisterStatus(loader);
}

bool HasLookedUp(duckdb::ClientContext &context) {
    const auto session = LookupSession::Of(context);
    return session && session->has_looked_up;
}

} // namespace stoker
