#include "executor/scheduler/hooks/pool_tables.hpp"

#include "catalog/pools/pool_definition.hpp"
#include "executor/cluster/pool_reports.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"

namespace stoker {

namespace {

using Type = duckdb::LogicalType;

SystemTable<PoolTotals> PoolsTable() {
    using Row = PoolTotals;
    return {.name = "execution_pools",
            .read =
                [](const SystemScan &scan) {
                    return ReadPools(scan.runtime.Services().ForPools(), *scan.runtime.Catalog(), scan.stop);
                },
            .columns = {{"name", Type::VARCHAR, [](const Row &row) { return row.pool->name; }},
                        {"max_concurrency", Type::BIGINT, [](const Row &row) { return row.pool->max_concurrency; }},
                        {"priority", Type::BIGINT, [](const Row &row) { return row.pool->priority; }},
                        {"running", Type::BIGINT, [](const Row &row) { return row.status.running; }},
                        {"used_slots", Type::BIGINT, [](const Row &row) { return row.status.used_slots; }},
                        {"queued", Type::BIGINT, [](const Row &row) { return row.status.queued; }},
                        {"oldest_wait_ms", Type::BIGINT, [](const Row &row) { return row.status.oldest_wait; }},
                        {"current_limit", Type::BIGINT, [](const Row &row) { return row.status.slot_limit; }},
                        {"timeout_ms", Type::BIGINT, [](const Row &row) { return row.pool->timeout; }},
                        {"compute_group", Type::VARCHAR, [](const Row &row) { return row.pool->compute_group; }},
                        {"peak_hours", Type::VARCHAR,
                         [](const Row &row) {
                             return row.pool->peak ? std::optional(row.pool->peak->hours.ToString()) : std::nullopt;
                         }},
                        {"peak_concurrency", Type::BIGINT,
                         [](const Row &row) {
                             return row.pool->peak ? std::optional(row.pool->peak->concurrency) : std::nullopt;
                         }},
                        {"max_threads", Type::BIGINT, [](const Row &row) { return row.pool->max_threads; }},
                        {"max_memory_bytes", Type::BIGINT, [](const Row &row) { return row.pool->max_memory_bytes; }},
                        {"yield_for_ms", Type::BIGINT, [](const Row &row) { return row.pool->yield_for; }}}};
}

SystemTable<OnNode<TaskStatus>> QueueTable() {
    using Row = OnNode<TaskStatus>;
    return {.name = "execution_queue",
            .read = [](const SystemScan &scan) { return ReadQueue(scan.runtime.Services().ForPools(), scan.stop); },
            .columns = {
                {"pool", Type::VARCHAR, [](const Row &row) { return row.status.pool; }},
                {"kind", Type::VARCHAR, [](const Row &row) { return row.status.kind; }},
                {"target", Type::VARCHAR, [](const Row &row) { return row.status.target; }},
                {"state", Type::VARCHAR, [](const Row &row) { return row.status.started_at ? "running" : "queued"; }},
                {"slots", Type::BIGINT, [](const Row &row) { return row.status.slots; }},
                {"priority", Type::BIGINT, [](const Row &row) { return row.status.priority; }},
                {"queued_at", Type::TIMESTAMP_TZ, [](const Row &row) { return row.status.queued_at; }},
                {"started_at", Type::TIMESTAMP_TZ, [](const Row &row) { return row.status.started_at; }},
                {"node", Type::VARCHAR, &Row::node}}};
}

SystemTable<OnNode<TaskRecord>> HistoryTable() {
    using Row = OnNode<TaskRecord>;
    return {
        .name = "execution_history",
        .read = [](const SystemScan &scan) { return ReadHistory(scan.runtime.Services().ForPools(), scan.stop); },
        .columns = {{"pool", Type::VARCHAR, [](const Row &row) { return row.status.pool; }},
                    {"kind", Type::VARCHAR, [](const Row &row) { return row.status.kind; }},
                    {"target", Type::VARCHAR, [](const Row &row) { return row.status.target; }},
                    {"node", Type::VARCHAR, &Row::node},
                    {"outcome", Type::VARCHAR, [](const Row &row) { return ToString(row.status.outcome); }},
                    {"queued_at", Type::TIMESTAMP_TZ, [](const Row &row) { return row.status.queued_at; }},
                    {"started_at", Type::TIMESTAMP_TZ, [](const Row &row) { return row.status.started_at; }},
                    {"finished_at", Type::TIMESTAMP_TZ, [](const Row &row) { return row.status.finished_at; }},
                    {"error", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.status.error); }},
                    {"method", Type::VARCHAR, [](const Row &row) { return TextOrNull(row.status.method); }},
                    {"cpu_ms", Type::BIGINT, [](const Row &row) { return row.status.cpu; }},
                    {"peak_memory_bytes", Type::BIGINT, [](const Row &row) { return row.status.peak_memory_bytes; }}}};
}

} // namespace

void RegisterPoolTables(duckdb::ExtensionLoader &loader) {
    RegisterSystemTable(loader, PoolsTable());
    RegisterSystemTable(loader, QueueTable());
    RegisterSystemTable(loader, HistoryTable());
}

} // namespace stoker
