#pragma once

#include "executor/scheduler/clock.hpp"

#include <condition_variable>
#include <optional>
#include <set>
#include <thread>
#include <unordered_map>

namespace stoker {

using RealDeadline = std::chrono::steady_clock::time_point;

//! One thread that runs callbacks when they are due, and sleeps otherwise. Thread-safe.
class TimerThread : public std::enable_shared_from_this<TimerThread> {
public:
    //! A timer fires at the first of its conditions that holds.
    struct Trigger {
        std::optional<Duration> at_uptime;
        std::optional<TimePoint> at_time;
        //! Holds if the calendar is set back to before this.
        std::optional<TimePoint> before_time;
    };

    explicit TimerThread(Clock &clock);
    void Start(std::function<void()> on_thread_start);
    //! Drops the timers that have not fired, and joins.
    void Stop();

    uint64_t Add(const Trigger &trigger, std::function<void()> callback);
    uint64_t AddAfter(Duration delay, std::function<void()> callback);
    //! Does not wait for a callback that is running.
    void Cancel(uint64_t id);
    //! Until no timer is due or running. False at the deadline.
    bool WaitUntilIdle(RealDeadline deadline);

private:
    struct Entry {
        Trigger trigger;
        std::function<void()> callback;
    };

    void Run();
    [[nodiscard]] std::optional<uint64_t> FindDue() const;
    [[nodiscard]] std::optional<Duration> SleepSpan() const;
    std::function<void()> Take(uint64_t id);

    Clock &clock;
    //! Set if the clock is moved by hand, in which case sleeping brings no timer nearer.
    Clock::Subscription subscription;

    std::mutex mutex;
    std::condition_variable changed;
    std::condition_variable went_idle;
    std::unordered_map<uint64_t, Entry> entries;
    std::set<std::pair<Duration, uint64_t>> by_uptime;
    std::set<std::pair<TimePoint, uint64_t>> by_time;
    std::set<std::pair<TimePoint, uint64_t>> by_before_time;
    uint64_t next_id = 1;
    bool is_firing = false;
    bool is_stopping = false;
    std::thread thread;
};

} // namespace stoker
