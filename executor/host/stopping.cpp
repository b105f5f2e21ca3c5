#include "executor/host/stopping.hpp"

#include "common/log.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/open_transactions.hpp"

#include <thread>

namespace stoker {

namespace {

//! An interrupted transaction that outlasts this is taken to be waiting for its server.
constexpr std::chrono::seconds SERVER_PATIENCE{2};
constexpr std::chrono::milliseconds RECHECK_INTERVAL{50};

//! False if a server hangs first.
bool AwaitStop(const std::future<void> &stopped, const OpenTransactions &transactions) {
    std::map<uint64_t, std::chrono::steady_clock::time_point> first_seen;
    while (stopped.wait_for(RECHECK_INTERVAL) != std::future_status::ready) {
        const auto now = std::chrono::steady_clock::now();
        for (const auto transaction : transactions.BackgroundOnServers()) {
            if (now - first_seen.try_emplace(transaction, now).first->second >= SERVER_PATIENCE) {
                return false;
            }
        }
    }
    return true;
}

} // namespace

void StopUnlessServerHangs(duckdb::DatabaseInstance &database, std::packaged_task<void()> stop) {
    const auto stopped = stop.get_future();
    const auto shared_stop = std::make_shared<decltype(stop)>(std::move(stop));
    std::thread stopper;
    try {
        stopper = std::thread([shared_stop, alive = database.shared_from_this()] {
            MarkBackgroundThread();
            (*shared_stop)();
        });
    } catch (const std::exception &) {
        // No thread can be started, or the database is already being destroyed.
        (*shared_stop)();
        return;
    }
    if (AwaitStop(stopped, *InstanceState<OpenTransactions>(database))) {
        stopper.join();
    } else {
        LogFailure("a database server does not answer, so background work will end when it does");
        stopper.detach();
    }
}

} // namespace stoker
