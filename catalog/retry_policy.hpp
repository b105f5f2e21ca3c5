#pragma once

#include "common/backoff.hpp"

namespace stoker {

struct RetryPolicy {
    static constexpr int64_t UNLIMITED = -1;

    [[nodiscard]] bool AllowsRetryAfter(int64_t failures) const { return retries == UNLIMITED || failures <= retries; }
    //! Doubles with each failure, up to the cap.
    [[nodiscard]] Duration BackoffAfter(int64_t failures) const {
        return Backoff{initial_backoff, max_backoff}.After(failures);
    }
    bool operator==(const RetryPolicy &) const = default;

    int64_t retries = 2;
    std::chrono::milliseconds initial_backoff{100};
    std::chrono::milliseconds max_backoff{60'000};
};

} // namespace stoker
