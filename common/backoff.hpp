#pragma once

#include "common/time.hpp"

#include <cstdint>

namespace stoker {

//! A pause that doubles with each failure in a row.
struct Backoff {
    //! Zero after no failure, `first` after one, and never more than `longest`.
    [[nodiscard]] Duration After(int64_t failures) const;
    //! A random time from half of After to all of it, so that those who lost one race do not meet again.
    [[nodiscard]] Duration JitteredAfter(int64_t failures) const;

    Duration first;
    Duration longest;
};

} // namespace stoker
