#pragma once

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <semaphore>

namespace stoker {

//! Downloads block, so each one at a time takes a thread. These threads live only as long as the call or object that
//! starts them, and a budget bounds their number and with it their buffers. Without budget, work is only slower.
using ThreadBudget = std::counting_semaphore<>;

//! The budget that all of the process's queries share.
ThreadBudget &QueryThreads();

//! Calls `work` for each index below `count`, starting them in order, on this thread and up to `max_threads - 1` more.
//! After an exception it starts no more, and rethrows that one.
void ForEachInParallel(size_t count, size_t max_threads, ThreadBudget &budget, const std::function<void(size_t)> &work);

//! Runs work that nobody waits for, in order of arrival. Thread-safe. The work must not throw.
class BackgroundDownloads {
public:
    BackgroundDownloads(size_t max_threads, ThreadBudget &budget) : max_threads(max_threads), budget(budget) {}
    //! Drops what has not started, and waits for the rest.
    ~BackgroundDownloads();

    void Post(std::function<void()> work);

private:
    void Drain();

    const size_t max_threads;
    ThreadBudget &budget;
    std::mutex mutex;
    std::deque<std::function<void()>> queue;
    std::list<std::future<void>> threads;
    size_t running = 0;
    bool is_closing = false;
};

} // namespace stoker
