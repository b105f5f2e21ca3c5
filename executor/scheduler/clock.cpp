#include "executor/scheduler/clock.hpp"

#include <algorithm>

namespace stoker {

TimePoint SystemClock::Now() const {
    return RealNow();
}

Duration SystemClock::Uptime() const {
    return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

Clock::Subscription SystemClock::Subscribe(std::function<void()>) {
    return nullptr;
}

FakeClock::FakeClock(TimePoint start) : now(start) {}

TimePoint FakeClock::Now() const {
    std::scoped_lock lock(mutex);
    return now;
}

Duration FakeClock::Uptime() const {
    std::scoped_lock lock(mutex);
    return uptime;
}

Clock::Subscription FakeClock::Subscribe(std::function<void()> on_move) {
    auto subscriber = std::make_shared<std::function<void()>>(std::move(on_move));
    std::scoped_lock lock(mutex);
    std::erase_if(subscribers, [](const auto &other) { return other.expired(); });
    subscribers.push_back(subscriber);
    return subscriber;
}

void FakeClock::Advance(Duration span) {
    Set(Now() + span);
}

void FakeClock::Set(TimePoint time) {
    {
        std::scoped_lock lock(mutex);
        uptime += std::max(time - now, Duration::zero());
        now = time;
    }
    NotifySubscribers();
}

void FakeClock::NotifySubscribers() {
    std::unique_lock lock(mutex);
    const auto current = subscribers;
    lock.unlock();
    for (const auto &subscriber : current) {
        if (const auto on_move = subscriber.lock()) {
            (*on_move)();
        }
    }
}

} // namespace stoker
