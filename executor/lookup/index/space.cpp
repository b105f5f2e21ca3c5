#include "executor/lookup/index/space.hpp"

#include "common/units.hpp"
#include "executor/storage/file_shelf.hpp"
#include "executor/storage/helper_threads.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>

namespace stoker {
namespace {

constexpr size_t MAX_UNMAPPED_BYTES = 256 << 10;
constexpr size_t VERIFIED_SLICE_BYTES = 8 << 20;

std::string DescribeLimit(Resource resource, uint64_t limit) {
    return fmt::format("lookup.cache-max-{}-size ({})", resource == Resource::DISK ? "disk" : "memory",
                       FormatSize(limit));
}

Reservation Reserve(const Space &space, Resource resource, uint64_t amount, uint64_t limit) {
    do {
        if (auto reservation = space.budget.TryReserve(resource, amount, limit)) {
            return std::move(*reservation);
        }
    } while (amount <= limit && space.reclaim(resource == Resource::DISK ? Shortage::DISK : Shortage::MEMORY));
    throw NoRoom("the index would exceed " + DescribeLimit(resource, limit));
}

//! Adds the count of ROW_FILES to a reservation of that much DISK.
Reservation Counted(const Space &space, Reservation disk, uint64_t amount) {
    return std::make_shared<std::pair<Reservation, Reservation>>(
        std::move(disk), space.budget.Take(Resource::ROW_FILES, space.holds_rows ? amount : 0));
}

Reservation ReserveDisk(const Space &space, uint64_t amount) {
    return Counted(space, Reserve(space, Resource::DISK, amount, space.max_disk_bytes), amount);
}

//! Closes lookup files of any table until the process's budget allows the step.
template <class Step>
auto WithinProcessBudget(const Space &space, Step step) {
    while (true) {
        try {
            return step();
        } catch (const OverBudget &shortage) {
            if (!space.reclaim(Shortage::PROCESS)) {
                throw NoRoom(shortage.what());
            }
        }
    }
}

//! This is most of what a new process does before its first lookup.
bool IsWhole(const Region &region) {
    std::atomic<bool> is_whole = true;
    const auto slices = (region.Size() + VERIFIED_SLICE_BYTES - 1) / VERIFIED_SLICE_BYTES;
    ForEachInParallel(slices, std::max(1U, std::thread::hardware_concurrency()), [&](size_t slice) {
        const auto offset = slice * VERIFIED_SLICE_BYTES;
        if (is_whole && !region.File()->Verify(offset, std::min(VERIFIED_SLICE_BYTES, region.Size() - offset))) {
            is_whole = false;
        }
    });
    return is_whole;
}

class ShelfDraft final : public Draft {
public:
    ShelfDraft(const Space &space, const std::string &name, size_t size_bytes) : space(space) {
        ReserveFor(size_bytes);
        WithinProcessBudget(space, [&] { file.emplace(space.shelf->Begin({space.folder, name}, size_bytes)); });
    }

    [[nodiscard]] uint8_t *Bytes() const override { return reinterpret_cast<uint8_t *>(file->Bytes().data()); }

    void Resize(size_t size_bytes) override {
        ReserveFor(size_bytes);
        WithinProcessBudget(space, [&] { file->Resize(size_bytes); });
    }

    Region Finish() override {
        const auto amount = Region::DiskBytesFor(file->Bytes().size());
        auto sealed = std::move(*file).Seal();
        if (amount < reserved_bytes) {
            reservations.clear();
            reservations.push_back(Counted(space, space.budget.Take(Resource::DISK, amount), amount));
        }
        return {std::move(sealed), std::make_shared<std::vector<Reservation>>(std::move(reservations))};
    }

private:
    void ReserveFor(size_t size_bytes) {
        if (const auto wanted = Region::DiskBytesFor(size_bytes); wanted > reserved_bytes) {
            if (wanted > space.max_disk_bytes) {
                throw NoRoom("the index would exceed " + space.DescribeStoreLimit());
            }
            reservations.push_back(ReserveDisk(space, wanted - reserved_bytes));
            space.make_way(wanted - reserved_bytes);
            reserved_bytes = wanted;
        }
    }

    const Space &space;
    uint64_t reserved_bytes = 0;
    std::vector<Reservation> reservations;
    std::optional<FileDraft> file;
};

} // namespace

std::unique_ptr<Draft> Space::Begin(const std::string &name, size_t size_bytes) const {
    if (!shelf) {
        return Draft::InMemory(size_bytes, [this](size_t wanted) { return InMemory(wanted); });
    }
    return std::make_unique<ShelfDraft>(*this, name, size_bytes);
}

std::optional<Region> Space::Open(const std::string &name) const {
    auto file = shelf ? WithinProcessBudget(*this, [&] { return shelf->Open({folder, name}); }) : nullptr;
    if (!file) {
        return std::nullopt;
    }
    auto reservation = ReserveDisk(*this, Region::DiskBytesFor(file->Bytes().size()));
    return Region(std::move(file), std::move(reservation));
}

std::optional<Region> Space::OpenVerified(const std::string &name) const {
    auto region = Open(name);
    return region && IsWhole(*region) ? region : std::nullopt;
}

Region Space::InMemory(size_t size_bytes) const {
    return Region::InMemory(size_bytes, Reserve(*this, Resource::MEMORY, size_bytes, max_memory_bytes));
}

Region Space::Unmapped(Region region) const {
    const auto reservation = region.File() && region.Size() <= MAX_UNMAPPED_BYTES
                                 ? budget.TryReserve(Resource::MEMORY, region.Size(), max_memory_bytes / 4)
                                 : std::nullopt;
    if (!reservation) {
        return region;
    }
    auto copy = Region::InMemory(region.Size(), *reservation);
    std::copy_n(region.As<uint8_t>(), region.Size(), copy.As<uint8_t>());
    return copy;
}

std::string Space::DescribeStoreLimit() const {
    return DescribeLimit(shelf ? Resource::DISK : Resource::MEMORY, StoreLimit());
}

std::string UniqueName() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

} // namespace stoker
