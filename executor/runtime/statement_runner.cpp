#include "executor/runtime/statement_runner.hpp"

#include "analyzer/analyzer.hpp"
#include "common/overloaded.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/waiting.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/runtime/served_definitions.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/host_table_resolver.hpp"
#include "executor/store/store.hpp"
#include "executor/tasks/task_service.hpp"
#include "executor/tasks/task_statement.hpp"
#include "executor/views/ddl/host_lake_views.hpp"
#include "executor/views/plan/host_query_binder.hpp"
#include "executor/views/view_service.hpp"
#include "executor/warmup/host_lake_inventory.hpp"
#include "executor/warmup/warm_up_service.hpp"

namespace stoker {

namespace {

//! While a shared store is down, a statement that changes nothing makes do with the last known definitions.
void CatchUp(Runtime &runtime, const ast::Statement &statement, const std::stop_token &stop) {
    try {
        runtime.SyncCatalog(stop);
    } catch (const std::exception &) {
        if (ChangesSomething(statement) || !runtime.IsLoaded()) {
            throw;
        }
    }
}

Plan AnalyzeAgainst(const CatalogSnapshot &catalog, const ast::Statement &statement, const ServiceContext &services,
                    const StatementContext &context) {
    HostTableResolver tables(services.connections, services.databases, services.feed, context.session, context.stop);
    HostQueryBinder queries(services.ForViews(), context.stop);
    HostLakeInventory lakes(services.ForWarmUp(), context.stop);
    HostLakeViews lake_views(services.ForViews(), context.stop);
    HostStatementChecker statements(services.connections);
    const Environment environment{tables, queries, lakes, lake_views, statements};
    return Analyze(statement, {catalog, context.session, environment, services.clock.Now(), statement.explain});
}

} // namespace

std::optional<std::string> RunStatement(Runtime &runtime, const ast::Statement &statement, StatementContext &context) {
    const auto &services = runtime.Services();
    CatchUp(runtime, statement, context.stop);

    Plan plan;
    const auto analyze = [&](const CatalogSnapshot &catalog) {
        plan = AnalyzeAgainst(catalog, statement, services, context);
        ThrowIfStopped(context.stop);
        return statement.explain ? std::vector<CatalogChange>()
                                 : ServeWithSession(services.connections.Database(), catalog, plan.Changes());
    };
    services.store.Update(analyze, context.stop);
    if (statement.explain) {
        for (auto &line : plan.Lines()) {
            context.rows.push_back({std::move(line)});
        }
        return std::nullopt;
    }
    if (!plan.Changes().empty()) {
        runtime.RecordLakes(context.stop);
    }
    // A new pool needs its lease before the steps wait for it.
    services.cluster.Flush(context.stop);

    std::optional<std::string> group;
    for (const auto &step : plan.steps) {
        std::visit(Overloaded{[](const CatalogChange &) {}, [](const Note &) {},
                              [&](const UseGroup &use) { group = use.name; },
                              [&](const ReturnRow &result) { context.rows.push_back(result.row); },
                              [&](const ViewStep &view) { runtime.Views().Run(view, context); },
                              [&](const AwaitTask &task) { runtime.Tasks().Run(task, context); },
                              [&](const WarmUpStep &warm_up) { runtime.WarmUp().Run(warm_up, context); },
                              [&](const LookupStep &lookup) { runtime.Lookups().Run(lookup, context); }},
                   step);
    }
    return group;
}

} // namespace stoker
