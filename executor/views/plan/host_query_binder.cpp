#include "executor/views/plan/host_query_binder.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/databases.hpp"
#include "executor/views/plan/view_plan.hpp"

namespace stoker {

namespace {

void RequireReachableByWorkers(const TableRef &table, const Databases &databases) {
    if (const auto database = databases.Find(table.database_id); database && database->type == "duckdb") {
        throw SqlError("a worker refreshes this view, and cannot reach {}, which is a DuckDB database of this client. "
                       "Keep the view and its sources in a lake",
                       QuoteNameIfNeeded(database->alias));
    }
}

} // namespace

BoundQuery HostQueryBinder::Bind(const ViewDefinition &view) {
    auto connection = services.connections.Open(stop);
    AdoptSessionOf(view, services.databases, services.cluster.IsShared(), connection);
    auto query = PlanView(connection, services.databases, view);
    if (services.cluster.IsShared() && !services.cluster.IsWorker()) {
        RequireReachableByWorkers(view.table, services.databases);
        RequireReachableByWorkers(view.Storage(), services.databases);
        for (const auto &source : query.bound.sources) {
            RequireReachableByWorkers(source, services.databases);
        }
    }
    return std::move(query.bound);
}

} // namespace stoker
