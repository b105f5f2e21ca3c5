#include "executor/host/compat/serial_statement.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <condition_variable>
#include <set>
#include <thread>

namespace stoker {
namespace {

//! In case a task should wait for another of the same statement.
constexpr std::chrono::seconds PATIENCE{60};

class TaskTurns final : public duckdb::ClientContextState {
public:
    void OnTaskStart(duckdb::ClientContext &) override {
        if (!is_on) {
            return;
        }
        std::unique_lock lock(mutex);
        const auto self = std::this_thread::get_id();
        ended.wait_for(lock, PATIENCE, [&] { return running.empty() || running.contains(self); });
        running.insert(self);
    }

    void OnTaskStop(duckdb::ClientContext &) override {
        const std::scoped_lock lock(mutex);
        if (running.extract(std::this_thread::get_id())) {
            ended.notify_all();
        }
    }

    void QueryEnd() override { is_on = false; }
    using ClientContextState::QueryEnd;

    std::atomic<bool> is_on = false;

private:
    std::mutex mutex;
    std::condition_variable ended;
    //! A task can run others inside itself.
    std::multiset<std::thread::id> running;
};

} // namespace

void RunStatementSerially(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<TaskTurns>("stoker_task_turns")->is_on = true;
}

} // namespace stoker
