#pragma once

#include "executor/scheduler/scheduler.hpp"

#include <atomic>
#include <mutex>

namespace stoker {

//! Housekeeping that runs once after any number of requests, and never twice at a time. Thread-safe.
//! It must outlive the scheduler's shutdown.
class Chore {
public:
    using Body = std::function<void(const std::stop_token &)>;

    Chore(Scheduler &scheduler, std::string kind, Body body)
        : scheduler(scheduler), kind(std::move(kind)), body(std::move(body)) {}

    //! Safe under any lock.
    void Request() {
        if (!is_queued.exchange(true)) {
            scheduler.Housekeep(kind, [this](const std::stop_token &stop) {
                const std::scoped_lock lock(running);
                is_queued = false;
                body(stop);
            });
        }
    }

    void RunNow(const std::stop_token &stop) {
        const std::scoped_lock lock(running);
        body(stop);
    }

private:
    Scheduler &scheduler;
    const std::string kind;
    const Body body;
    std::atomic<bool> is_queued{false};
    std::mutex running;
};

} // namespace stoker
