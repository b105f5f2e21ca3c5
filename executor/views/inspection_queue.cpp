#include "executor/views/inspection_queue.hpp"

#include "executor/scheduler/scheduler.hpp"
#include "executor/views/state_reading.hpp"

namespace stoker {
namespace {

constexpr std::chrono::seconds STATE_PATIENCE{5};

} // namespace

void InspectionQueue::Add(effect::Inspect inspect) {
    const auto database_id = inspect.view->Storage().database_id;
    const Lock lock(mutex);
    unread_states += inspect.kind == InspectionKind::STATE ? 1 : 0;
    const auto [line, is_first] = waiting.try_emplace(database_id);
    line->second.push_back(std::move(inspect));
    if (is_first) {
        services.scheduler.Housekeep("inspect views",
                                     [this, database_id](const std::stop_token &stop) { Drain(database_id, stop); });
    }
}

void InspectionQueue::AwaitStates(const std::stop_token &stop) {
    Lock lock(mutex);
    state_read.wait_for(lock, stop, STATE_PATIENCE, [&]() STOKER_REQUIRES(mutex) { return unread_states == 0; });
}

std::vector<effect::Inspect> InspectionQueue::TakeBatch(const std::string &database_id) {
    const Lock lock(mutex);
    auto &line = waiting.at(database_id);
    // A DuckDB database keeps all its views' states in one table.
    const auto is_shareable = [](const effect::Inspect &inspect) {
        return inspect.kind == InspectionKind::STATE && !inspect.view->Storage().IsInLake();
    };
    std::vector<effect::Inspect> batch;
    while (!line.empty() && (batch.empty() || (is_shareable(batch.front()) && is_shareable(line.front())))) {
        batch.push_back(std::move(line.front()));
        line.pop_front();
    }
    if (batch.empty()) {
        waiting.erase(database_id);
    }
    return batch;
}

void InspectionQueue::Drain(const std::string &database_id, const std::stop_token &stop) {
    for (auto batch = TakeBatch(database_id); !batch.empty() && !stop.stop_requested();
         batch = TakeBatch(database_id)) {
        std::ranges::for_each(InspectViews(services, batch, stop), report);
        const Lock lock(mutex);
        unread_states -= batch.front().kind == InspectionKind::STATE ? batch.size() : 0;
        state_read.notify_all();
    }
}

} // namespace stoker
