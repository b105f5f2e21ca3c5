#include "executor/storage/helper_threads.hpp"

#include "executor/storage/budget.hpp"

#include <boost/scope/scope_exit.hpp>

#include <atomic>

namespace stoker {
namespace {

constexpr uint64_t QUERIES_DIVISOR = 3;

//! Returns false if the budget or the system has no thread to give.
bool TryStart(std::list<std::future<void>> &threads, WorkFor purpose, const std::function<void()> &body) {
    auto &allowance = ProcessBudget::Get().threads;
    auto share = allowance.TryTake(1, purpose == WorkFor::QUERY ? 0 : allowance.Limit() / QUERIES_DIVISOR);
    if (!share) {
        return false;
    }
    try {
        threads.push_back(std::async(std::launch::async, [share = std::move(*share), body]() mutable {
            const auto until_the_end = std::move(share);
            body();
        }));
        return true;
    } catch (const std::system_error &) {
        return false;
    }
}

} // namespace

void ForEachInParallel(size_t count, size_t max_threads, const std::function<void(size_t)> &work, WorkFor purpose) {
    std::atomic<size_t> next = 0;
    const auto drain = [&] {
        const boost::scope::scope_exit start_no_more([&] { next = count; });
        for (auto index = next++; index < count; index = next++) {
            work(index);
        }
    };
    std::list<std::future<void>> threads;
    while (threads.size() + 1 < std::min(count, max_threads) && next < count && TryStart(threads, purpose, drain)) {
    }
    drain();
    for (auto &thread : threads) {
        thread.get();
    }
}

BackgroundWork::~BackgroundWork() {
    {
        const std::scoped_lock lock(mutex);
        is_closing = true;
    }
    threads.clear();
}

void BackgroundWork::Post(std::function<void()> work) {
    const std::scoped_lock lock(mutex);
    if (is_closing) {
        return;
    }
    queue.push_back(std::move(work));
    threads.remove_if(
        [](auto &thread) { return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    if (running < max_threads && TryStart(threads, WorkFor::QUERY, [this] { Drain(); })) {
        ++running;
    }
}

void BackgroundWork::Drain() {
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
