#include "executor/scheduler/timer_thread.hpp"

#include "executor/scheduler/thread_support.hpp"

#include <algorithm>

namespace stoker {

namespace {

//! Nothing tells us when the system's calendar jumps, or the machine wakes from sleep, so we look this often.
constexpr Duration CALENDAR_CHECK_INTERVAL = std::chrono::seconds(10);
//! Keeps sums of times far from overflowing.
constexpr Duration LONGEST_DELAY = std::chrono::years(200);

} // namespace

TimerThread::TimerThread(Clock &clock) : clock(clock) {}

void TimerThread::Start(std::function<void()> on_thread_start) {
    subscription = clock.Subscribe([weak = weak_from_this()] {
        if (const auto self = weak.lock()) {
            std::scoped_lock lock(self->mutex);
            self->changed.notify_one();
        }
    });
    thread = std::thread([self = shared_from_this(), on_thread_start = std::move(on_thread_start)] {
        CallLoggingErrors(on_thread_start);
        self->Run();
    });
}

void TimerThread::Stop() {
    std::unique_lock lock(mutex);
    is_stopping = true;
    const auto dropped = std::exchange(entries, {});
    by_uptime.clear();
    by_time.clear();
    by_before_time.clear();
    auto ending = std::move(thread);
    changed.notify_one();
    lock.unlock();
    JoinUnlessSelf(ending);
}

uint64_t TimerThread::Add(const Trigger &trigger, std::function<void()> callback) {
    std::scoped_lock lock(mutex);
    if (is_stopping) {
        return 0;
    }
    const auto id = next_id++;
    entries.emplace(id, Entry{trigger, std::move(callback)});
    const auto is_first = [id](auto &timers, const auto &key) {
        if (!key) {
            return false;
        }
        const auto position = timers.emplace(*key, id).first;
        return position == timers.begin();
    };
    const bool first_by_uptime = is_first(by_uptime, trigger.at_uptime);
    const bool first_by_time = is_first(by_time, trigger.at_time);
    if (trigger.before_time) {
        by_before_time.emplace(*trigger.before_time, id);
    }
    if (first_by_uptime || first_by_time || trigger.before_time) {
        changed.notify_one();
    }
    return id;
}

uint64_t TimerThread::AddAfter(Duration delay, std::function<void()> callback) {
    return Add({.at_uptime = clock.Uptime() + std::min(delay, LONGEST_DELAY)}, std::move(callback));
}

void TimerThread::Cancel(uint64_t id) {
    // Outlives the lock, because what it captures may own other timers.
    std::function<void()> callback;
    std::scoped_lock lock(mutex);
    callback = Take(id);
    went_idle.notify_all();
}

bool TimerThread::WaitUntilIdle(RealDeadline deadline) {
    std::unique_lock lock(mutex);
    return went_idle.wait_until(lock, deadline, [&] { return !is_firing && !FindDue(); });
}

void TimerThread::Run() {
    std::unique_lock lock(mutex);
    while (!is_stopping) {
        if (const auto id = FindDue()) {
            auto callback = Take(*id);
            is_firing = true;
            lock.unlock();
            CallLoggingErrors(callback);
            callback = nullptr;
            lock.lock();
            is_firing = false;
            continue;
        }
        went_idle.notify_all();
        if (const auto span = SleepSpan()) {
            changed.wait_for(lock, *span);
        } else {
            changed.wait(lock);
        }
    }
    went_idle.notify_all();
}

std::optional<uint64_t> TimerThread::FindDue() const {
    const auto now = clock.Now();
    if (!by_before_time.empty() && now < by_before_time.rbegin()->first) {
        return by_before_time.rbegin()->second;
    }
    const auto uptime = clock.Uptime();
    const bool uptime_is_due = !by_uptime.empty() && by_uptime.begin()->first <= uptime;
    const bool time_is_due = !by_time.empty() && by_time.begin()->first <= now;
    // The more overdue one goes first, so that neither kind can starve the other.
    if (time_is_due && (!uptime_is_due || by_time.begin()->first <= now - (uptime - by_uptime.begin()->first))) {
        return by_time.begin()->second;
    }
    return uptime_is_due ? std::optional(by_uptime.begin()->second) : std::nullopt;
}

std::optional<Duration> TimerThread::SleepSpan() const {
    if (subscription || entries.empty()) {
        return std::nullopt;
    }
    auto span = by_time.empty() && by_before_time.empty() ? LONGEST_DELAY : CALENDAR_CHECK_INTERVAL;
    if (!by_time.empty()) {
        span = std::min(span, by_time.begin()->first - clock.Now());
    }
    if (!by_uptime.empty()) {
        span = std::min(span, by_uptime.begin()->first - clock.Uptime());
    }
    return span;
}

std::function<void()> TimerThread::Take(uint64_t id) {
    auto node = entries.extract(id);
    if (!node) {
        return nullptr;
    }
    const auto &trigger = node.mapped().trigger;
    if (trigger.at_uptime) {
        by_uptime.erase({*trigger.at_uptime, id});
    }
    if (trigger.at_time) {
        by_time.erase({*trigger.at_time, id});
    }
    if (trigger.before_time) {
        by_before_time.erase({*trigger.before_time, id});
    }
    return std::move(node.mapped().callback);
}

} // namespace stoker
