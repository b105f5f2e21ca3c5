#include "executor/tasks/hooks/task_tables.hpp"

#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/tasks/task_service.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>

namespace stoker {
namespace {

//! Without Stoker, SHOW TASKS describes a table of that name. Where the user has one, it still does.
duckdb::unique_ptr<duckdb::TableRef> BindShowTasks(duckdb::ClientContext &context, duckdb::TableFunctionBindInput &) {
    const auto entry =
        duckdb::Catalog::GetEntry(context, INVALID_CATALOG, INVALID_SCHEMA, {duckdb::CatalogType::TABLE_ENTRY, "tasks"},
                                  duckdb::OnEntryNotFound::RETURN_NULL);
    duckdb::Parser parser;
    parser.ParseQuery(entry && !entry->internal
                          ? "DESCRIBE tasks"
                          : "SELECT name, schedule, pool, status, last_success_time, next_run_time, exception, "
                            "statement FROM system.main.tasks");
    return duckdb::make_uniq<duckdb::SubqueryRef>(
        duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(parser.statements.front())));
}

} // namespace

void RegisterTaskTables(duckdb::ExtensionLoader &loader) {
    using Type = duckdb::LogicalType;
    using Row = ScheduledTaskStatus;
    const auto of_progress = [](auto member) {
        return [member](const Row &row) { return row.task->progress.*member; };
    };
    const SystemTable<Row> tasks{
        .name = "tasks",
        .read = [](const SystemScan &scan) { return scan.runtime.Tasks().Status(scan.stop); },
        .columns = {{"name", Type::VARCHAR, [](const Row &row) { return row.task->name; }},
                    {"schedule", Type::VARCHAR, [](const Row &row) { return row.task->schedule.ToSql(); }},
                    {"pool", Type::VARCHAR, [](const Row &row) { return row.task->pool; }},
                    {"status", Type::VARCHAR, &Row::status},
                    {"waiting_for", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.waiting_for); }},
                    {"last_success_time", Type::TIMESTAMP_TZ, of_progress(&TaskProgress::last_success_time)},
                    {"last_run_time", Type::TIMESTAMP_TZ, of_progress(&TaskProgress::last_run_time)},
                    {"last_duration_ms", Type::BIGINT,
                     [](const Row &row) {
                         const auto &progress = row.task->progress;
                         return progress.last_run_time ? std::optional(progress.last_duration) : std::nullopt;
                     }},
                    {"next_run_time", Type::TIMESTAMP_TZ, &Row::next_run_time},
                    {"exception", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.task->progress.error); }},
                    {"retry", Type::BIGINT, of_progress(&TaskProgress::retry)},
                    {"runs", Type::BIGINT, of_progress(&TaskProgress::runs)},
                    {"failures", Type::BIGINT, of_progress(&TaskProgress::failures)},
                    {"node", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.task->progress.node); }},
                    {"statement", Type::VARCHAR, [](const Row &row) { return row.task->statement; }}}};
    RegisterSystemTable(loader, tasks);

    duckdb::TableFunction show("stoker_show_tasks", {}, nullptr);
    show.bind_replace = BindShowTasks;
    loader.RegisterFunction(std::move(show));
}

} // namespace stoker
