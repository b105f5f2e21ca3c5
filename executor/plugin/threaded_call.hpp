#pragma once

#include <duckdb/function/table_function.hpp>

#include <future>
#include <stop_token>
#include <thread>

namespace stoker {

//! Runs a table function's blocking work on a thread of its own, so that the query can be interrupted while it waits.
//! Destroying it stops the work and waits for it, so declare it after everything that the work uses.
class ThreadedCall {
public:
    //! The work's token is also stopped by `closing`.
    ThreadedCall(const std::stop_token &closing, std::function<void(std::stop_token)> work);
    ThreadedCall(const ThreadedCall &) = delete;
    ~ThreadedCall();

    //! True once the work has ended well. Throws what it threw. After false the table function must return no rows:
    //! DuckDB calls it again soon.
    bool Await(duckdb::ClientContext &context, duckdb::TableFunctionInput &input);

private:
    std::stop_source stop;
    std::stop_callback<std::function<void()>> on_closing;
    std::shared_future<void> outcome;
    std::thread thread;
};

} // namespace stoker
