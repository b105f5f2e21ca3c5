#include "executor/host/user_activity.hpp"

#include "executor/host/instance_state.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <atomic>

namespace stoker {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr const char *STATE_KEY = "stoker_user_activity";
constexpr std::chrono::milliseconds LINGER{20};

struct Activity {
    std::atomic<int64_t> running_tasks{0};
    std::atomic<SteadyClock::time_point> last_seen{SteadyClock::time_point()};
};

class SessionActivity final : public duckdb::ClientContextState {
public:
    explicit SessionActivity(std::shared_ptr<Activity> all) : all(std::move(all)) {}

    void QueryBegin(duckdb::ClientContext &) override {
        waits_for_stoker = false;
        all->last_seen = SteadyClock::now();
    }

    void OnTaskStart(duckdb::ClientContext &) override {
        if (!waits_for_stoker) {
            counted_tasks++;
            all->running_tasks++;
        }
    }

    void OnTaskStop(duckdb::ClientContext &) override {
        auto counted = counted_tasks.load();
        while (counted > 0 && !counted_tasks.compare_exchange_weak(counted, counted - 1)) {
        }
        if (counted > 0) {
            all->last_seen = SteadyClock::now();
            all->running_tasks--;
        }
    }

    std::atomic<bool> waits_for_stoker{false};

private:
    const std::shared_ptr<Activity> all;
    std::atomic<int64_t> counted_tasks{0};
};

} // namespace

void WatchActivity(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<SessionActivity>(STATE_KEY, InstanceState<Activity>(*context.db));
}

void NoteWaitsForStoker(duckdb::ClientContext &context) {
    if (const auto session = context.registered_state->Get<SessionActivity>(STATE_KEY)) {
        session->waits_for_stoker = true;
    }
}

std::function<bool()> UserSignalOf(duckdb::DatabaseInstance &database) {
    return [activity = InstanceState<Activity>(database)] {
        return activity->running_tasks > 0 || SteadyClock::now() < activity->last_seen.load() + LINGER;
    };
}

} // namespace stoker
