#include "executor/cache/hooks/cache_plugin.hpp"
#include "executor/cluster/hooks/node_tables.hpp"
#include "executor/host/compat/iceberg_scan.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/compat/lake_commit_guard.hpp"
#include "executor/host/compat/lake_connections.hpp"
#include "executor/host/compat/lake_maintenance.hpp"
#include "executor/host/compat/lake_schemas.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/host_hooks.hpp"
#include "executor/lookup/hooks/lookup_plugin.hpp"
#include "executor/plugin/parser_plugin.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/runtime_keeper.hpp"
#include "executor/plugin/settings_plugin.hpp"
#include "executor/plugin/user_error.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/scheduler/hooks/pool_plugin.hpp"
#include "executor/source/hooks/commit_labels.hpp"
#include "executor/source/hooks/names_plugin.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/tasks/hooks/task_tables.hpp"
#include "executor/views/hooks/view_plugin.hpp"
#include "executor/warmup/hooks/warm_up_tables.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace stoker {

namespace {

//! Shows this process's commits to the feed without waiting for its next poll.
struct FeedWaker final : duckdb::ClientContextState {
    void TransactionCommit(duckdb::MetaTransaction &transaction, duckdb::ClientContext &context) override {
        // A poll costs about as much as a key lookup.
        if (!transaction.ModifiedDatabase() && HasLookedUp(context)) {
            return;
        }
        // Any lake that was opened counts, because DuckLake's maintenance calls claim to be read-only.
        const bool used_lake = std::ranges::any_of(transaction.OpenedTransactions(), IsLake);
        if (const auto runtime = used_lake ? FindRuntime(*context.db) : nullptr) {
            runtime->Services().feed.Wake();
        }
    }
};

} // namespace

void LoadStoker(duckdb::ExtensionLoader &loader, std::shared_ptr<Clock> clock) {
    auto &database = loader.GetDatabaseInstance();
    loader.SetDescription("Keeps a DuckLake warm: cached files, materialized views and lookup joins");
    RegisterHostHooks(database);
    const auto keeper = RegisterSettings(database, clock ? std::move(clock) : std::make_shared<SystemClock>());

    WatchConnections(database, [](duckdb::ClientContext &context) {
        context.registered_state->GetOrCreate<FeedWaker>("stoker_feed_waker");
        if (InBackgroundWork()) {
            MarkBackground(context);
            DropVendedSecretsAfterCommits(context);
        }
    });
    WatchLakeConnections(database, RuntimeKeeper::Untrack);
    WatchConnections(database, KeepLakeSchemas);
    WatchConnections(database, GuardPreparedLakeWrites);
    GuardLakeWrites(database);
    WrapLakeMaintenance(database);
    RegisterParser(loader);
    RegisterNodeTables(loader);
    RegisterCache(loader);
    RegisterPools(loader);
    RegisterViews(loader);
    RegisterTaskTables(loader);
    RegisterNames(loader);
    RegisterLookup(loader);
    RegisterWarmUpTables(loader);
    RegisterCommitLabels(loader);
    // Last, because the first user connection starts the work. The callback also keeps the keeper alive.
    WatchConnections(database, [keeper](duckdb::ClientContext &context) {
        if (!IsBackground(context)) {
            keeper->Track(context);
        }
    });
}

} // namespace stoker

extern "C" __attribute__((visibility("default"))) void stoker_duckdb_cpp_init(duckdb::ExtensionLoader &loader) {
    try {
        stoker::LoadStoker(loader);
    } catch (const std::exception &error) {
        stoker::ThrowForUser(error);
    }
}
