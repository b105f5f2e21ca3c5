#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace stoker {

//! Paces downloads. Thread-safe. Idle time earns no burst.
class BandwidthLimit {
public:
    using Time = std::chrono::steady_clock::time_point;

    explicit BandwidthLimit(uint64_t bytes_per_second);

    //! Books a download and says when it may start: once it and all booked before it are paid for.
    [[nodiscard]] Time Book(uint64_t size_bytes, Time now);

    const uint64_t bytes_per_second;

private:
    std::mutex mutex;
    Time paid_at;
};

} // namespace stoker
