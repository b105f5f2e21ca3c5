#include "executor/views/hooks/view_plugin.hpp"

#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/views/hooks/write_watcher.hpp"
#include "executor/views/refresh/dense_grouping.hpp"
#include "executor/views/view_service.hpp"

#include <duckdb/main/extension/extension_loader.hpp>

namespace stoker {

namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;

std::vector<Value> RowOf(const ViewStatus &status) {
    duckdb::vector<Value> parents;
    for (const auto &parent : status.parents) {
        parents.emplace_back(parent.Display());
    }
    return {status.view.database,
            status.view.schema,
            status.view.name,
            status.pool,
            std::string(ToString(status.activity)),
            TimeOrNull(status.last_success_time),
            MillisecondsOrNull(status.last_success_duration),
            TimeOrNull(status.next_refresh_time),
            TextOrNull(status.exception),
            Value::BIGINT(status.retry),
            status.progress ? Value::DOUBLE(*status.progress) : Value(),
            IntegerOrNull(status.written_rows),
            TextOrNull(status.trigger),
            TextOrNull(status.waiting_for),
            Value::LIST(LogicalTypeId::VARCHAR, std::move(parents)),
            TimeOrNull(status.last_refresh_time),
            MillisecondsOrNull(status.staleness),
            Value::BIGINT(status.refreshes),
            Value::BIGINT(status.skips),
            Value::BIGINT(status.failures),
            TextOrNull(status.node)};
}

SystemRows ReadViewRefreshes(const SystemScan &scan) {
    SystemRows rows;
    std::ranges::transform(scan.runtime.Views().Status(scan.stop), std::back_inserter(rows), RowOf);
    return rows;
}

} // namespace

void RegisterViews(duckdb::ExtensionLoader &loader) {
    RegisterWriteWatcher(loader);
    duckdb::OptimizerExtension optimizer;
    optimizer.optimize_function = AllowDenseGrouping;
    duckdb::OptimizerExtension::Register(loader.GetDatabaseInstance().config, std::move(optimizer));
    RegisterSystemTable(loader, "view_refreshes",
                        {{"database", LogicalTypeId::VARCHAR},
                         {"schema", LogicalTypeId::VARCHAR},
                         {"view", LogicalTypeId::VARCHAR},
                         {"pool", LogicalTypeId::VARCHAR},
                         {"status", LogicalTypeId::VARCHAR},
                         {"last_success_time", LogicalTypeId::TIMESTAMP_TZ},
                         {"last_success_duration_ms", LogicalTypeId::BIGINT},
                         {"next_refresh_time", LogicalTypeId::TIMESTAMP_TZ},
                         {"exception", LogicalTypeId::VARCHAR},
                         {"retry", LogicalTypeId::BIGINT},
                         {"progress", LogicalTypeId::DOUBLE},
                         {"written_rows", LogicalTypeId::BIGINT},
                         {"trigger", LogicalTypeId::VARCHAR},
                         {"waiting_for", LogicalTypeId::VARCHAR},
                         {"parents", LogicalType::LIST(LogicalTypeId::VARCHAR)},
                         {"last_refresh_time", LogicalTypeId::TIMESTAMP_TZ},
                         {"staleness_ms", LogicalTypeId::BIGINT},
                         {"refreshes", LogicalTypeId::BIGINT},
                         {"skips", LogicalTypeId::BIGINT},
                         {"failures", LogicalTypeId::BIGINT},
                         {"node", LogicalTypeId::VARCHAR}},
                        ReadViewRefreshes);
}

} // namespace stoker
