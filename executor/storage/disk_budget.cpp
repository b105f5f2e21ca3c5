#include "executor/storage/disk_budget.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <limits>
#include <shared_mutex>

namespace stoker {
namespace {

constexpr uint64_t FREE_DIVISOR = 10;
//! Leaves room to add sizes to it.
constexpr int64_t UNLIMITED_BYTES = std::numeric_limits<int64_t>::max() / 2;

} // namespace

struct DiskBudget::Member {
    explicit Member(Tenant tenant) : tenant(std::move(tenant)) {}

    //! Does nothing once the tenant has left.
    template <class Call>
    void IfPresent(Call &&call) {
        const std::shared_lock lock(calls);
        if (!has_left) {
            call(tenant);
        }
    }

    const Tenant tenant;
    std::shared_mutex calls;
    bool has_left = false;
};

DiskSpace MeasureDisk(const std::filesystem::path &path) {
    struct stat status{};
    struct statvfs disk{};
    if (stat(path.c_str(), &status) != 0 || statvfs(path.c_str(), &disk) != 0) {
        return path.has_relative_path() ? MeasureDisk(path.parent_path()) : DiskSpace{};
    }
    return {status.st_dev, (disk.f_blocks - disk.f_bfree + disk.f_bavail) * disk.f_frsize,
            disk.f_bavail * disk.f_frsize};
}

DiskBudget::Tenancy DiskBudget::Join(Tenant tenant) {
    const auto member = std::make_shared<Member>(std::move(tenant));
    {
        const std::scoped_lock lock(mutex);
        members.push_back(member);
    }
    return {nullptr, [this, member](void *) {
                {
                    const std::scoped_lock lock(member->calls);
                    member->has_left = true;
                }
                const std::scoped_lock lock(mutex);
                std::erase(members, member);
            }};
}

int64_t DiskBudget::RoomBytes(const std::filesystem::path &path) {
    const auto space = measure(path);
    const std::scoped_lock lock(mutex);
    return Room(space);
}

std::optional<BudgetShare> DiskBudget::TryReserve(const std::filesystem::path &path, uint64_t size_bytes) {
    // Measured under the lock, or bytes that were written and given back in between would not count at all.
    std::unique_lock lock(mutex);
    const auto space = measure(path);
    if (std::cmp_less(Room(space), size_bytes)) {
        return std::nullopt;
    }
    booked_bytes_by_device[space.device] += size_bytes;
    lock.unlock();
    return BudgetShare(nullptr, [this, device = space.device, size_bytes](void *) {
        const std::scoped_lock giving_back(mutex);
        booked_bytes_by_device[device] -= size_bytes;
    });
}

void DiskBudget::MakeRoom(const std::filesystem::path &path, uint64_t size_bytes, uint64_t larger_than_bytes) {
    Free(path, size_bytes, larger_than_bytes, false);
}

void DiskBudget::Relieve(const std::filesystem::path &path) {
    Free(path, 0, 0, false);
    Free(path, 0, 0, true);
}

int64_t DiskBudget::Room(const DiskSpace &space) {
    if (space.total_bytes == 0) {
        return UNLIMITED_BYTES;
    }
    const auto spoken_for =
        (space.total_bytes + FREE_DIVISOR - 1) / FREE_DIVISOR + booked_bytes_by_device[space.device];
    return static_cast<int64_t>(std::min<uint64_t>(space.free_bytes, UNLIMITED_BYTES)) -
           static_cast<int64_t>(spoken_for);
}

void DiskBudget::Free(const std::filesystem::path &path, uint64_t size_bytes, uint64_t larger_than_bytes,
                      bool is_urgent) {
    const auto space = measure(path);
    const auto wanted_bytes = static_cast<int64_t>(std::min<uint64_t>(size_bytes, UNLIMITED_BYTES));
    std::unique_lock lock(mutex);
    // A write that is booked may be on the disk already, so it is no reason to take files that are in use.
    const auto leeway_bytes = static_cast<int64_t>(size_bytes == 0 ? booked_bytes_by_device[space.device] : 0);
    if (Room(space) + leeway_bytes >= wanted_bytes) {
        return;
    }
    const auto everyone = members;
    lock.unlock();

    std::multimap<uint64_t, Member *, std::greater<>> largest_first;
    int64_t all_held_bytes = 0;
    for (const auto &member : everyone) {
        member->IfPresent([&](const Tenant &tenant) {
            const auto held_bytes = measure(tenant.directory).device == space.device ? tenant.held_bytes() : 0;
            if (held_bytes > larger_than_bytes) {
                largest_first.emplace(held_bytes, member.get());
                all_held_bytes += static_cast<int64_t>(held_bytes);
            }
        });
    }
    if (size_bytes > 0 && RoomBytes(path) + all_held_bytes < wanted_bytes) {
        return;
    }
    for (const auto &[held_bytes, member] : largest_first) {
        if (const auto short_bytes = wanted_bytes - RoomBytes(path) - leeway_bytes; short_bytes > 0) {
            member->IfPresent([&](const Tenant &tenant) { tenant.give_way(short_bytes, is_urgent); });
        }
    }
}

} // namespace stoker
