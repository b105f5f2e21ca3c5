#include "executor/views/hooks/view_plugin.hpp"

#include "executor/host/planner_passes.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/views/hooks/rewrite_plugin.hpp"
#include "executor/views/hooks/write_watcher.hpp"
#include "executor/views/incremental/connection_runner.hpp"
#include "executor/views/refresh/dense_grouping.hpp"
#include "executor/views/refresh/stand_ins.hpp"
#include "executor/views/view_service.hpp"

namespace stoker {
namespace {

duckdb::Value ParentsOf(const ViewStatus &status) {
    duckdb::vector<duckdb::Value> parents;
    for (const auto &parent : status.parents) {
        parents.emplace_back(parent.Display());
    }
    return duckdb::Value::LIST(duckdb::LogicalTypeId::VARCHAR, std::move(parents));
}

} // namespace

void RegisterViews(duckdb::ExtensionLoader &loader) {
    RegisterWriteWatcher(loader);
    RegisterRewriting(loader);
    incremental::RegisterStepFunction(loader);
    RegisterPass(loader.GetDatabaseInstance(), PostBindPass::READ_STAND_INS, ReadStandIns);
    RegisterPass(loader.GetDatabaseInstance(), OptimizePass::ALLOW_DENSE_GROUPING, AllowDenseGrouping);

    using Type = duckdb::LogicalType;
    using Row = ViewStatus;
    const SystemTable<Row> refreshes{
        .name = "view_refreshes",
        .read = [](const SystemScan &scan) { return scan.runtime.Views().Status(scan.stop); },
        .columns = {{"database", Type::VARCHAR, [](const Row &row) { return row.view.database; }},
                    {"schema", Type::VARCHAR, [](const Row &row) { return row.view.schema; }},
                    {"view", Type::VARCHAR, [](const Row &row) { return row.view.name; }},
                    {"pool", Type::VARCHAR, &Row::pool},
                    {"status", Type::VARCHAR, [](const Row &row) { return ToString(row.activity); }},
                    {"last_success_time", Type::TIMESTAMP_TZ, &Row::last_success_time},
                    {"last_success_duration_ms", Type::BIGINT, &Row::last_success_duration},
                    {"next_refresh_time", Type::TIMESTAMP_TZ, &Row::next_refresh_time},
                    {"exception", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.exception); }},
                    {"retry", Type::BIGINT, &Row::retry},
                    {"progress", Type::DOUBLE, &Row::progress},
                    {"written_rows", Type::BIGINT, &Row::written_rows},
                    {"trigger", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.trigger); }},
                    {"waiting_for", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.waiting_for); }},
                    {"parents", Type::LIST(Type::VARCHAR), ParentsOf},
                    {"last_refresh_time", Type::TIMESTAMP_TZ, &Row::last_refresh_time},
                    {"staleness_ms", Type::BIGINT, &Row::staleness},
                    {"refreshes", Type::BIGINT, &Row::refreshes},
                    {"skips", Type::BIGINT, &Row::skips},
                    {"failures", Type::BIGINT, &Row::failures},
                    {"node", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.node); }},
                    {"last_method", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.method); }},
                    {"last_method_reason", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.method_reason); }},
                    {"read_rows", Type::BIGINT, &Row::read_rows},
                    {"lag_ms", Type::BIGINT, &Row::lag},
                    {"rewrite_hits", Type::BIGINT, &Row::rewrite_hits}}};
    RegisterSystemTable(loader, refreshes);
}

} // namespace stoker
