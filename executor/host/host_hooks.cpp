#include "executor/host/host_hooks.hpp"

#include "executor/host/background_session.hpp"
#include "executor/host/catalog_claims.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/database_log.hpp"
#include "executor/host/open_transactions.hpp"
#include "executor/host/pacing.hpp"
#include "executor/host/planner_passes.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/host/user_activity.hpp"
#include "executor/host/user_claims.hpp"

#include "executor/host/compat/stale_schemas.hpp"
#include <duckdb/main/connection_manager.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/extension_callback.hpp>

namespace stoker {

namespace {

struct SessionWatcher final : duckdb::ExtensionCallback {
    void OnConnectionOpened(duckdb::ClientContext &context) override {
        OpenTransactions::Watch(context);
        WatchForStaleSchemas(context);
        if (!InBackgroundWork()) {
            WatchForClaims(context);
            WatchForCatalogClaims(context);
            WatchConnectionSettings(context);
            WatchActivity(context);
        }
    }
};

} // namespace

void RegisterHostHooks(duckdb::DatabaseInstance &database) {
    ConnectLog(database);
    const auto watcher = duckdb::make_shared_ptr<SessionWatcher>();
    duckdb::ExtensionCallback::Register(database.config, watcher);
    for (const auto &context : duckdb::ConnectionManager::Get(database).GetConnectionList()) {
        watcher->OnConnectionOpened(*context);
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
