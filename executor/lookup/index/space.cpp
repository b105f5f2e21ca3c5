#include "executor/lookup/index/space.hpp"

#include "common/units.hpp"

#include <fmt/format.h>

namespace stoker {
namespace {

constexpr size_t DISK_BLOCK_BYTES = 4096;

std::string DescribeLimit(Resource resource, uint64_t limit) {
    if (resource == Resource::MAPPINGS) {
        return fmt::format("the limit of {} lookup files", limit);
    }
    return fmt::format("lookup.cache-max-{}-size ({})", resource == Resource::DISK ? "disk" : "memory",
                       FormatSize(limit));
}

Reservation Reserve(const Space &space, Resource resource, uint64_t amount, uint64_t limit) {
    do {
        if (auto reservation = space.budget.TryReserve(resource, amount, limit)) {
            return std::move(*reservation);
        }
    } while (amount <= limit && space.reclaim(resource));
    throw NoRoom("the index would exceed " + DescribeLimit(resource, limit));
}

} // namespace

Region Space::Store(size_t size_bytes) const {
    if (directory.empty()) {
        return InMemory(size_bytes);
    }
    size_bytes = std::max<size_t>(1, (size_bytes + DISK_BLOCK_BYTES - 1) / DISK_BLOCK_BYTES) * DISK_BLOCK_BYTES;
    return Region::OnDisk(directory, size_bytes,
                          {Reserve(*this, Resource::DISK, size_bytes, max_disk_bytes),
                           Reserve(*this, Resource::MAPPINGS, 1, MAX_MAPPINGS)});
}

Region Space::InMemory(size_t size_bytes) const {
    return Region::InMemory(size_bytes, Reserve(*this, Resource::MEMORY, size_bytes, max_memory_bytes));
}

std::string Space::DescribeStoreLimit() const {
    return DescribeLimit(directory.empty() ? Resource::MEMORY : Resource::DISK, StoreLimit());
}

} // namespace stoker
