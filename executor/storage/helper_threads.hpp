#pragma once

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <mutex>

namespace stoker {

// These threads come from the process's budget, and live only as long as the call or object that starts them.
// Without budget, work is only slower.

//! Background work leaves a third of the threads to queries.
enum class WorkFor { QUERY, BACKGROUND };

//! Calls `work` for each index below `count`, starting them in order, on this thread and up to `max_threads - 1` more.
//! After an exception it starts no more, and rethrows that one.
void ForEachInParallel(size_t count, size_t max_threads, const std::function<void(size_t)> &work,
                       WorkFor purpose = WorkFor::QUERY);

//! Runs a query's work that nobody waits for, in order of arrival. Thread-safe. The work must not throw.
class BackgroundWork {
public:
    explicit BackgroundWork(size_t max_threads) : max_threads(max_threads) {}
    //! Drops what has not started, and waits for the rest.
    ~BackgroundWork();

    void Post(std::function<void()> work);

private:
    void Drain();

    const size_t max_threads;
    std::mutex mutex;
    std::deque<std::function<void()>> queue;
    std::list<std::future<void>> threads;
    size_t running = 0;
    bool is_closing = false;
};

} // namespace stoker
