#include "executor/plugin/threaded_call.hpp"

#include "executor/host/connections.hpp"
#include "executor/host/user_activity.hpp"
#include "executor/host/waiting.hpp"

#include <duckdb/parallel/async_result.hpp>

namespace stoker {

namespace {

//! Short, because the wait borrows one of DuckDB's threads, and Python looks for Ctrl-C only between waits.
constexpr std::chrono::milliseconds WAIT_SLICE{10};
//! A call that ends within this is spared a trip through DuckDB's task queue.
constexpr std::chrono::milliseconds QUICK_CALL{2};

class WaitTask final : public duckdb::AsyncTask {
public:
    explicit WaitTask(std::shared_future<void> outcome) : outcome(std::move(outcome)) {}

    void Execute() override { outcome.wait_for(WAIT_SLICE); }

private:
    std::shared_future<void> outcome;
};

} // namespace

ThreadedCall::ThreadedCall(const std::stop_token &closing, std::function<void(std::stop_token)> work)
    : on_closing(closing, [this] { stop.request_stop(); }) {
    std::packaged_task<void()> task([work = std::move(work), token = stop.get_token()] {
        MarkBackgroundThread();
        work(token);
        // A wait may end by returning, and that must not pass for success.
        ThrowIfStopped(token);
    });
    outcome = task.get_future();
    thread = std::thread(std::move(task));
    outcome.wait_for(QUICK_CALL);
}

ThreadedCall::~ThreadedCall() {
    stop.request_stop();
    thread.join();
}

bool ThreadedCall::Await(duckdb::ClientContext &context, duckdb::TableFunctionInput &input) {
    NoteWaitsForStoker(context);
    // While one of DuckDB's threads is in here the client's thread spins, so the waiting is left to the task.
    const bool can_yield = input.results_execution_mode == duckdb::AsyncResultsExecutionMode::TASK_EXECUTOR;
    while (outcome.wait_for(can_yield ? std::chrono::milliseconds(0) : WAIT_SLICE) != std::future_status::ready) {
        if (context.IsInterrupted()) {
            throw duckdb::InterruptException();
        }
        if (can_yield) {
            duckdb::vector<duckdb::unique_ptr<duckdb::AsyncTask>> tasks;
            tasks.push_back(duckdb::make_uniq<WaitTask>(outcome));
            input.async_result = duckdb::AsyncResult(std::move(tasks));
            return false;
        }
    }
    outcome.get();
    return true;
}

} // namespace stoker
