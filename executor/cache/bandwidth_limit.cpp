#include "executor/cache/bandwidth_limit.hpp"

#include <algorithm>

namespace stoker {

BandwidthLimit::BandwidthLimit(uint64_t bytes_per_second) : bytes_per_second(std::max<uint64_t>(bytes_per_second, 1)) {}

BandwidthLimit::Time BandwidthLimit::Book(uint64_t size_bytes, Time now) {
    const std::chrono::duration<double> cost(static_cast<double>(size_bytes) / static_cast<double>(bytes_per_second));
    const std::scoped_lock lock(mutex);
    paid_at = std::max(paid_at, now) + std::chrono::ceil<Time::duration>(cost);
    return paid_at;
}

} // namespace stoker
