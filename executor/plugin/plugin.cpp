#include "executor/plugin/plugin.hpp"

#include "executor/host/connections.hpp"
#include "executor/plugin/runtime_keeper.hpp"
#include "executor/runtime/runtime.hpp"

namespace stoker {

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

} // namespace stoker
