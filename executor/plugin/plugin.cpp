#include "executor/plugin/plugin.hpp"

#include "executor/host/connections.hpp"
#include "executor/plugin/runtime_keeper.hpp"
#include "executor/runtime/runtime.hpp"

#include <duckdb/main/connection_manager.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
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

} // namespace

std::shared_ptr<Runtime> FindRuntime(duckdb::DatabaseInstance &database) {
    const auto keeper = RuntimeKeeper::Of(database);
    auto runtime = keeper ? keeper->Current() : nullptr;
    // Starting is itself background work.
    if (runtime && !InBackgroundWork()) {
        runtime->WaitUntilStarted();
    }
    return runtime;
}

std::shared_ptr<Runtime> RuntimeOf(duckdb::ClientContext &context) {
    auto runtime = FindRuntime(*context.db);
    if (!runtime) {
        throw duckdb::InvalidInputException("Stoker is closing, or restarting after a change to its settings");
    }
    return runtime;
}

void WatchRuntimes(duckdb::DatabaseInstance &database, std::function<void(Runtime &)> on_start) {
    RuntimeKeeper::Of(database)->Watch(std::move(on_start));
}

void WatchConnections(duckdb::ExtensionLoader &loader, std::function<void(duckdb::ClientContext &)> prepare) {
    auto &database = loader.GetDatabaseInstance();
    const auto watcher = duckdb::make_shared_ptr<ConnectionWatcher>(std::move(prepare));
    duckdb::ExtensionCallback::Register(database.config, watcher);
    for (const auto &context : duckdb::ConnectionManager::Get(database).GetConnectionList()) {
        watcher->OnConnectionOpened(*context);
    }
}

} // namespace stoker
