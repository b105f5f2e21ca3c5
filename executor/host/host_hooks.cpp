#include "executor/host/host_hooks.hpp"

#include "executor/host/background_session.hpp"
#include "executor/host/catalog_claims.hpp"
#include "executor/host/compat/failed_commits.hpp"
#include "executor/host/compat/stale_schemas.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/database_log.hpp"
#include "executor/host/open_transactions.hpp"
#include "executor/host/pacing.hpp"
#include "executor/host/planner_passes.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/host/user_activity.hpp"
#include "executor/host/user_claims.hpp"

#include <duckdb/main/connection_manager.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/extension_callback.hpp>

namespace stoker {

namespace {

class ConnectionWatcher final : public duckdb::ExtensionCallback {
public:
    explicit ConnectionWatcher(std::function<void(duckdb::ClientContext &)> prepare) : prepare(std::move(prepare)) {}

    void OnConnectionOpened(duckdb::ClientContext &context) override { prepare(context); }

private:
    const std::function<void(duckdb::ClientContext &)> prepare;
};

void WatchSession(duckdb::ClientContext &context) {
    OpenTransactions::Watch(context);
    WatchForStaleSchemas(context);
    FreeFailedCommits(context);
    if (!InBackgroundWork()) {
        WatchForClaims(context);
        WatchForCatalogClaims(context);
        WatchConnectionSettings(context);
        WatchActivity(context);
    }
}

} // namespace

void WatchConnections(duckdb::DatabaseInstance &database, std::function<void(duckdb::ClientContext &)> prepare) {
    const auto watcher = duckdb::make_shared_ptr<ConnectionWatcher>(std::move(prepare));
    duckdb::ExtensionCallback::Register(database.config, watcher);
    for (const auto &context : duckdb::ConnectionManager::Get(database).GetConnectionList()) {
        watcher->OnConnectionOpened(*context);
    }
}

void RegisterHostHooks(duckdb::DatabaseInstance &database) {
    ConnectLog(database);
    WatchConnections(database, WatchSession);
    for (const auto &context : duckdb::ConnectionManager::Get(database).GetConnectionList()) {
        OfferSettingsToAttached(*context);
    }
    RegisterPass(database, PostBindPass::USER_GOES_FIRST, [](auto &input, duckdb::BoundStatement &statement) {
        auto &properties = input.binder.GetStatementProperties();
        if (const auto work = BackgroundSession::Of(input.context)) {
            work->EnterForWrites(properties);
        } else {
            ClaimForPlan(input.context, *statement.plan, properties);
        }
    });
    RegisterPass(database, OptimizePass::PACE_BUDGETED_WORK, PacePlan);
    RegisterPass(database, PostBindPass::SERVE_SESSION, [](auto &input, duckdb::BoundStatement &statement) {
        NoteSettingsOfPlan(input.context, *statement.plan, input.binder.GetStatementProperties());
    });
}

} // namespace stoker
