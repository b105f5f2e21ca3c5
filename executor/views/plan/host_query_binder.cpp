#include "executor/views/plan/host_query_binder.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/sqlite_journal.hpp"
#include "executor/source/databases.hpp"
#include "executor/views/plan/partition_keys.hpp"
#include "executor/views/plan/view_maintenance.hpp"
#include "executor/views/plan/view_plan.hpp"

#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

void RequireReachableByWorkers(const TableRef &table, const Databases &databases) {
    if (const auto database = databases.Find(table.database_id); database && database->type == "duckdb") {
        throw SqlError("a worker refreshes this view, and cannot reach {}, which is a DuckDB database of this client. "
                       "Keep the view and its sources in a lake",
                       QuoteNameIfNeeded(database->alias));
    }
}

void RequireLogForWorkers(const TableRef &table, const ViewServices &services) {
    const auto located = services.databases.Locate(table);
    if (located && CatalogWithoutLog(
                       duckdb::DatabaseManager::Get(services.connections.Database()).GetDatabase(located->database))) {
        throw SqlError("processes that share a store refresh views for each other, and the SQLite catalog of {} lets "
                       "none commit while another reads. Attach that lake with META_JOURNAL_MODE 'WAL'",
                       QuoteNameIfNeeded(located->database));
    }
}

} // namespace

BoundQuery HostQueryBinder::Bind(const ViewDefinition &view) {
    auto connection = services.connections.Open(stop);
    AdoptSessionOf(view, services.databases, services.cluster.IsShared(), connection);
    auto query = PlanView(connection, services.databases, view);
    CheckPartitionKeys(view, query.bound.columns);
    if (services.cluster.IsShared()) {
        auto tables = query.bound.sources;
        tables.insert(tables.begin(), {view.table, view.Storage()});
        for (const auto &table : tables) {
            RequireLogForWorkers(table, services);
            if (!services.cluster.IsWorker()) {
                RequireReachableByWorkers(table, services.databases);
            }
        }
    }
    return std::move(query.bound);
}

MaintenanceRules HostQueryBinder::RulesOf(const ViewDefinition &view) {
    auto connection = services.connections.Open(stop);
    AdoptSessionOf(view, services.databases, services.cluster.IsShared(), connection);
    return DescribeMaintenance(connection, view, PlanView(connection, services.databases, view));
}

} // namespace stoker
