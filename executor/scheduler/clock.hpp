#pragma once

#include "common/time.hpp"

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace stoker {

//! The only source of time. Thread-safe.
class Clock {
public:
    //! Ends a subscription when the last copy goes.
    using Subscription = std::shared_ptr<void>;

    virtual ~Clock() = default;

    //! The calendar time. It can jump either way.
    [[nodiscard]] virtual TimePoint Now() const = 0;
    //! Time since an arbitrary start. It never goes back, so measure delays and ages with it.
    [[nodiscard]] virtual Duration Uptime() const = 0;
    //! For a clock that moves only when told to: calls `on_move` after each move. Others return null.
    [[nodiscard]] virtual Subscription Subscribe(std::function<void()> on_move) = 0;
};

class SystemClock final : public Clock {
public:
    [[nodiscard]] TimePoint Now() const override;
    [[nodiscard]] Duration Uptime() const override;
    [[nodiscard]] Subscription Subscribe(std::function<void()> on_move) override;
};

//! Stands still until it is moved.
class FakeClock final : public Clock {
public:
    explicit FakeClock(TimePoint start);

    [[nodiscard]] TimePoint Now() const override;
    [[nodiscard]] Duration Uptime() const override;
    [[nodiscard]] Subscription Subscribe(std::function<void()> on_move) override;

    void Advance(Duration span);
    //! Going forward is time passing. Going back is a corrected calendar, and leaves the uptime alone.
    void Set(TimePoint time);

private:
    void NotifySubscribers();

    mutable std::mutex mutex;
    TimePoint now;
    Duration uptime{0};
    std::vector<std::weak_ptr<std::function<void()>>> subscribers;
};

} // namespace stoker
