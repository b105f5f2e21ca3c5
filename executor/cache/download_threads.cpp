#include "executor/cache/download_threads.hpp"

#include <boost/scope/scope_exit.hpp>

#include <atomic>

namespace stoker {
namespace {

constexpr std::ptrdiff_t MAX_QUERY_THREADS = 32;

//! Returns false if the budget or the system has no thread to give.
bool TryStart(std::list<std::future<void>> &threads, ThreadBudget &budget, const std::function<void()> &body) {
    if (!budget.try_acquire()) {
        return false;
    }
    try {
        threads.push_back(std::async(std::launch::async, [&budget, body] {
            const boost::scope::scope_exit give_back([&] { budget.release(); });
            body();
        }));
        return true;
    } catch (const std::system_error &) {
        budget.release();
        return false;
    }
}

} // namespace

ThreadBudget &QueryThreads() {
    static ThreadBudget budget(MAX_QUERY_THREADS);
    return budget;
}

void ForEachInParallel(size_t count, size_t max_threads, ThreadBudget &budget,
                       const std::function<void(size_t)> &work) {
    std::atomic<size_t> next = 0;
    const auto drain = [&] {
        const boost::scope::scope_exit start_no_more([&] { next = count; });
        for (auto index = next++; index < count; index = next++) {
            work(index);
        }
    };
    std::list<std::future<void>> threads;
    while (threads.size() + 1 < std::min(count, max_threads) && next < count && TryStart(threads, budget, drain)) {
    }
    drain();
    for (auto &thread : threads) {
        thread.get();
    }
}

BackgroundDownloads::~BackgroundDownloads() {
    {
        const std::scoped_lock lock(mutex);
        is_closing = true;
    }
    threads.clear();
}

void BackgroundDownloads::Post(std::function<void()> work) {
    const std::scoped_lock lock(mutex);
    if (is_closing) {
        return;
    }
    queue.push_back(std::move(work));
    threads.remove_if(
        [](auto &thread) { return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    if (running < max_threads && TryStart(threads, budget, [this] { Drain(); })) {
        ++running;
    }
}

void BackgroundDownloads::Drain() {
    while (true) {
        std::unique_lock lock(mutex);
        if (queue.empty() || is_closing) {
            --running;
            return;
        }
        const auto work = std::move(queue.front());
        queue.pop_front();
        lock.unlock();
        work();
    }
}

} // namespace stoker
