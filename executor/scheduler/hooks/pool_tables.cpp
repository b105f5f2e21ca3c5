#include "executor/scheduler/hooks/pool_tables.hpp"

#include "catalog/pools/pool_definition.hpp"
#include "executor/cluster/pool_reports.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"

namespace stoker {

namespace {

using duckdb::LogicalType;
using duckdb::Value;

SystemRows PoolRows(const SystemScan &scan) {
    SystemRows rows;
    for (const auto &[pool, status] :
         ReadPools(scan.runtime.Services().ForPools(), *scan.runtime.Catalog(), scan.stop)) {
        rows.push_back({Value(pool->name), Value::UINTEGER(pool->max_concurrency), Value::INTEGER(pool->priority),
                        Value::UBIGINT(status.running), Value::UBIGINT(status.used_slots),
                        Value::UBIGINT(status.queued), MillisecondsOrNull(status.oldest_wait),
                        Value::UINTEGER(status.slot_limit), MillisecondsOrNull(pool->timeout),
                        TextOrNull(pool->compute_group.value_or("")),
                        pool->peak ? Value(pool->peak->hours.ToString()) : Value(),
                        pool->peak ? Value::UINTEGER(pool->peak->concurrency) : Value()});
    }
    return rows;
}

SystemRows QueueRows(const SystemScan &scan) {
    SystemRows rows;
    for (const auto &[node, task] : ReadQueue(scan.runtime.Services().ForPools(), scan.stop)) {
        rows.push_back({Value(task.pool), Value(task.kind), Value(task.target),
                        Value(task.started_at ? "running" : "queued"), Value::UINTEGER(task.slots),
                        Value::INTEGER(task.priority), TimeOrNull(task.queued_at), TimeOrNull(task.started_at),
                        Value(node)});
    }
    return rows;
}

SystemRows HistoryRows(const SystemScan &scan) {
    SystemRows rows;
    for (const auto &[node, record] : ReadHistory(scan.runtime.Services().ForPools(), scan.stop)) {
        rows.push_back({Value(record.pool), Value(record.kind), Value(record.target), Value(node),
                        Value(std::string(ToString(record.outcome))), TimeOrNull(record.queued_at),
                        TimeOrNull(record.started_at), TimeOrNull(record.finished_at), TextOrNull(record.error)});
    }
    return rows;
}

} // namespace

void RegisterPoolTables(duckdb::ExtensionLoader &loader) {
    RegisterSystemTable(loader, "execution_pools",
                        {{"name", LogicalType::VARCHAR},
                         {"max_concurrency", LogicalType::BIGINT},
                         {"priority", LogicalType::BIGINT},
                         {"running", LogicalType::BIGINT},
                         {"used_slots", LogicalType::BIGINT},
                         {"queued", LogicalType::BIGINT},
                         {"oldest_wait_ms", LogicalType::BIGINT},
                         {"current_limit", LogicalType::BIGINT},
                         {"timeout_ms", LogicalType::BIGINT},
                         {"compute_group", LogicalType::VARCHAR},
                         {"peak_hours", LogicalType::VARCHAR},
                         {"peak_concurrency", LogicalType::BIGINT}},
                        PoolRows);
    RegisterSystemTable(loader, "execution_queue",
                        {{"pool", LogicalType::VARCHAR},
                         {"kind", LogicalType::VARCHAR},
                         {"target", LogicalType::VARCHAR},
                         {"state", LogicalType::VARCHAR},
                         {"slots", LogicalType::BIGINT},
                         {"priority", LogicalType::BIGINT},
                         {"queued_at", LogicalType::TIMESTAMP_TZ},
                         {"started_at", LogicalType::TIMESTAMP_TZ},
                         {"node", LogicalType::VARCHAR}},
                        QueueRows);
    RegisterSystemTable(loader, "execution_history",
                        {{"pool", LogicalType::VARCHAR},
                         {"kind", LogicalType::VARCHAR},
                         {"target", LogicalType::VARCHAR},
                         {"node", LogicalType::VARCHAR},
                         {"outcome", LogicalType::VARCHAR},
                         {"queued_at", LogicalType::TIMESTAMP_TZ},
                         {"started_at", LogicalType::TIMESTAMP_TZ},
                         {"finished_at", LogicalType::TIMESTAMP_TZ},
                         {"error", LogicalType::VARCHAR}},
                        HistoryRows);
}

} // namespace stoker
