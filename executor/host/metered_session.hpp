#pragma once

#include "common/task_budget.hpp"

#include <duckdb/main/client_context_state.hpp>

#include <thread>

namespace stoker {

class BackgroundSession;

//! Holds a background connection to the budget of the task that opened it, and counts what it uses.
class MeteredSession final : public duckdb::ClientContextState {
public:
    //! Makes the connection serve this thread's task, or none if there is none.
    static duckdb::shared_ptr<MeteredSession> Join(duckdb::ClientContext &context, const BackgroundSession &work);
    //! Null unless the connection serves a task.
    static duckdb::shared_ptr<MeteredSession> Of(duckdb::ClientContext &context);
    MeteredSession(duckdb::ClientContext &context, const BackgroundSession &work, std::shared_ptr<TaskBudget> budget);

    //! Call it between two chunks of rows, on any thread.
    void Pace();

    void OnTaskStart(duckdb::ClientContext &) override;
    void OnTaskStop(duckdb::ClientContext &) override;

    const std::shared_ptr<TaskBudget> budget;

private:
    //! In bytes. Neither counts the blocks that DuckDB holds only as a cache.
    struct Memory {
        int64_t managed = 0;
        int64_t resident = 0;
    };

    [[nodiscard]] Memory MemoryNow() const;
    void SampleMemory();

    duckdb::ClientContext &context;
    const BackgroundSession &work;
    const std::thread::id task_thread = std::this_thread::get_id();
    const Memory memory_before;
    std::atomic<std::chrono::steady_clock::time_point> next_sample;
};

} // namespace stoker
