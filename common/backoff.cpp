#include "common/backoff.hpp"

#include <algorithm>
#include <random>

namespace stoker {

Duration Backoff::After(int64_t failures) const {
    if (failures <= 0 || first <= Duration::zero()) {
        return Duration::zero();
    }
    auto pause = first;
    for (int64_t doubled = 1; doubled < failures && pause < longest; doubled++) {
        pause = pause > longest / 2 ? longest : pause * 2;
    }
    return std::min(pause, longest);
}

Duration Backoff::JitteredAfter(int64_t failures) const {
    const auto most = After(failures).count();
    std::random_device random;
    return Duration(std::uniform_int_distribution(most / 2, most)(random));
}

} // namespace stoker
