#include "executor/host/waiting.hpp"

#include <duckdb/common/exception.hpp>

#include <condition_variable>

namespace stoker {

bool SleepUnlessStopped(std::chrono::steady_clock::duration span, const std::stop_token &stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    return !std::condition_variable_any().wait_for(lock, stop, span, [&] { return stop.stop_requested(); });
}

std::unique_lock<std::timed_mutex> LockUnlessStopped(std::timed_mutex &mutex, const std::function<void()> &check_stop) {
    std::unique_lock lock(mutex, std::defer_lock);
    while (!lock.try_lock_for(std::chrono::milliseconds(20))) {
        check_stop();
    }
    return lock;
}

void ThrowIfStopped(const std::stop_token &stop) {
    if (stop.stop_requested()) {
        throw duckdb::InterruptException();
    }
}

} // namespace stoker
