#include "executor/cache/cache_space.hpp"

#include <fmt/format.h>

#include <thread>
#include <unordered_set>

namespace stoker {

using Standing = SharedDirectory::Standing;

CacheSpace::CacheSpace(std::filesystem::path path, uint64_t capacity_bytes, std::function<bool()> is_allowed,
                       DiskBudget &disk)
    : directory(std::move(path), std::move(is_allowed)), disk(disk), capacity_bytes(capacity_bytes),
      tenancy(disk.Join(
          {directory.path, [this] { return directory.PublishedUsage().disk_bytes; },
           [this](uint64_t size_bytes, bool is_urgent) { AsOwner([&] { GiveWay(size_bytes, is_urgent); }); }})) {}

std::shared_ptr<BlockFile> CacheSpace::OpenCopy(const FileKey &key) {
    const auto file = OpenCopy(IdOf(key));
    return file && file->Holds(key) ? file : nullptr;
}

std::shared_ptr<BlockFile> CacheSpace::OpenCopy(CopyId id) {
    std::shared_ptr<BlockFile> file;
    if (directory.IsTrusted()) {
        TryOnDisk([&] { file = BlockFile::Open(directory.PathOf(id)); });
    }
    return file;
}

bool CacheSpace::IsOwner() {
    is_released = false;
    auto standing = Standing::ABSENT;
    TryOnDisk([&] { standing = directory.TryOwn(false).standing; });
    return standing != Standing::GUEST;
}

void CacheSpace::Release() {
    const std::scoped_lock lock(space_mutex);
    is_released = true;
    directory.Disown();
}

bool CacheSpace::IsFailing() {
    const std::scoped_lock lock(ledger_mutex);
    return !error.empty();
}

void CacheSpace::Pin(CopyId id) {
    WithLedger([&](auto &files) { files.Pin(id); });
}

void CacheSpace::Unpin(CopyId id) {
    WithLedger([&](auto &files) { files.Unpin(id); });
}

void CacheSpace::Touch(CopyId id, BlockRange blocks) {
    WithLedger([&](auto &files) { files.Touch(id, blocks); });
}

void CacheSpace::Protect(std::span<const FileKey> files) {
    Ledger state{};
    const auto lock = Acquire(state, false, true);
    for (const auto &file : files) {
        WithLedger([&](auto &listed) { listed.Protect(IdOf(file)); });
    }
}

void CacheSpace::MarkReplaced(std::span<const FileKey> files) {
    Ledger state{};
    const auto lock = Acquire(state, false, true);
    for (const auto &file : files) {
        WithLedger([&](auto &listed) { listed.MarkReplaced(IdOf(file)); });
    }
}

void CacheSpace::Drop(std::span<const CopyId> files) {
    Ledger state{};
    const auto lock = Acquire(state, false, true);
    if (!directory.IsTrusted()) {
        return;
    }
    bool dropped = false;
    for (const auto id : files) {
        std::error_code failure;
        dropped |= std::filesystem::remove(directory.PathOf(id), failure);
        if (!failure) {
            WithLedger([&](auto &listed) { listed.Remove(id); });
        }
    }
    if (dropped) {
        OwnTheChange();
        directory.AdvanceEpoch();
    }
    if (state == Ledger::READY) {
        Publish();
    }
}

void CacheSpace::WriteNote(std::string_view name, std::string_view text) {
    Ledger state{};
    const auto lock = Acquire(state, !text.empty(), true);
    if (state == Ledger::READY) {
        TryOnDisk([&] { directory.WriteNote(name, text); });
        OwnTheChange();
    }
}

void CacheSpace::SetCapacity(uint64_t new_capacity_bytes) {
    if (capacity_bytes.exchange(new_capacity_bytes) <= new_capacity_bytes) {
        return;
    }
    Ledger state{};
    const auto lock = Acquire(state, false, true);
    if (state == Ledger::READY) {
        TryOnDisk([&] { Trim(); });
    }
}

void CacheSpace::TidyUp() {
    AsOwner([] {});
}

void CacheSpace::Retire() {
    const std::scoped_lock lock(space_mutex);
    is_retired = true;
    TryOnDisk([&] {
        if (directory.TryOwn(false).standing == Standing::OWNER) {
            std::filesystem::remove_all(directory.path);
        }
    });
}

CacheStats CacheSpace::Stats() {
    Ledger state{};
    const auto space_lock = Acquire(state, false, true);
    const auto published = directory.PublishedUsage();
    const std::scoped_lock lock(ledger_mutex);
    return {.capacity_bytes = capacity_bytes,
            .cached_bytes = state == Ledger::READY ? ledger.ContentBytes() : published.content_bytes,
            .disk_bytes = state == Ledger::READY ? ledger.DiskBytes() : published.disk_bytes,
            .hit_bytes = counters.hit_bytes,
            .miss_bytes = counters.miss_bytes,
            .warmed_bytes = counters.warmed_bytes,
            .evicted_bytes = counters.evicted_bytes,
            .corrupt_blocks = counters.corrupt_blocks,
            .error = error};
}

uint64_t CacheSpace::FreeBytes() {
    const auto usable = UsableBytes();
    Ledger state{};
    const auto lock = Acquire(state, false, true);
    const auto taken = state == Ledger::READY
                           ? WithLedger([&](auto &files) { return files.DiskBytes() - files.ReplacedBytes(); })
                           : directory.PublishedUsage().disk_bytes;
    return usable - std::min(usable, taken + reserved_bytes);
}

uint64_t CacheSpace::Epoch() {
    // The scan is what notices files that went while no process was looking.
    Ledger state{};
    const auto lock = Acquire(state, false, true);
    return directory.Epoch();
}

std::unique_lock<std::mutex> CacheSpace::Acquire(Ledger &state, bool create, bool wait) {
    while (true) {
        std::unique_lock lock(space_mutex);
        try {
            state = CatchUp(create);
        } catch (const std::system_error &failure) {
            scan.reset();
            scanned_under = {};
            SetError(&failure);
            state = Ledger::FAILED;
        }
        if (state != Ledger::SCANNING || !wait) {
            return lock;
        }
        lock.unlock();
        std::this_thread::yield();
    }
}

void CacheSpace::AsOwner(const std::function<void()> &work) {
    const bool was_released = is_released.exchange(false);
    Ledger state{};
    const auto lock = Acquire(state, false, true);
    if (state == Ledger::READY) {
        work();
    }
    if (was_released) {
        is_released = true;
        directory.Disown();
    }
}

CacheSpace::Ledger CacheSpace::CatchUp(bool create) {
    if (is_released) {
        return Ledger::NOT_OWNER;
    }
    const auto claim = is_retired ? SharedDirectory::Claim{} : directory.TryOwn(create);
    if (claim.standing != Standing::OWNER) {
        return claim.standing == Standing::GUEST ? Ledger::NOT_OWNER : Ledger::NO_DIRECTORY;
    }
    if (claim.term != scanned_under.term) {
        WithLedger([](auto &files) { files.Clear(); });
    }
    if (claim.term != scanned_under.term || claim.guest_stamp != scanned_under.guest_stamp ||
        (!scan && directory.ChangedAt() != changed_at)) {
        OwnTheChange();
        scan.emplace(directory.path, reserved_bytes == 0);
        scanned_under = claim;
    }
    if (scan && scan->Step()) {
        FinishScan();
    }
    return scan ? Ledger::SCANNING : Ledger::READY;
}

void CacheSpace::FinishScan() {
    counters.corrupt_blocks += scan->DamagedFiles();
    const auto found = scan->TakeFiles();
    scan.reset();
    const auto listed = WithLedger([](auto &files) { return files.Files(); });
    std::unordered_set<CopyId> gone(listed.begin(), listed.end());
    for (const auto &file : found) {
        gone.erase(file.id);
        WithLedger([&](auto &files) { files.Add(file.id, file.shape, file.present); });
    }
    for (const auto id : gone) {
        WithLedger([&](auto &files) { files.Remove(id); });
    }
    if (WithLedger([](auto &files) { return files.ContentBytes(); }) < directory.PublishedUsage().content_bytes) {
        directory.AdvanceEpoch();
    }
    Trim();
}

//! The file's copy if it has one that the ledger lists. Otherwise clears the way for a new one.
std::shared_ptr<BlockFile> CacheSpace::ListedCopy(const FileKey &key, std::shared_ptr<BlockFile> file) {
    const auto id = IdOf(key);
    const auto path = directory.PathOf(id);
    const bool is_listed = WithLedger([&](auto &files) { return files.Contains(id); });
    if (is_listed && (!file || file->Disk().IsUnlinked())) {
        file = BlockFile::Open(path);
    }
    if (is_listed && file && file->Holds(key)) {
        return file;
    }
    if (std::filesystem::remove(path)) {
        OwnTheChange();
        counters.corrupt_blocks += file ? 0 : 1;
    }
    const auto lost = WithLedger([&](auto &files) { return files.Remove(id); });
    if (lost && lost->was_warm) {
        directory.AdvanceEpoch();
    }
    return nullptr;
}

std::optional<BudgetShare> CacheSpace::MakeRoom(uint64_t disk_bytes, Admission admission) {
    const auto taken_bytes = [&] { return WithLedger([](auto &files) { return files.DiskBytes(); }) + reserved_bytes; };
    if (disk_bytes > UsableBytes()) {
        return std::nullopt;
    }
    do {
        if (taken_bytes() + disk_bytes <= CapBytes()) {
            if (auto booking = disk.TryReserve(directory.path, disk_bytes)) {
                return booking;
            }
        }
    } while (EvictOne(admission));
    return std::nullopt;
}

bool CacheSpace::EvictOne(Admission admission) {
    const auto usable_bytes = UsableBytes();
    const auto victim = WithLedger([&](auto &files) { return files.Evict(admission, usable_bytes); });
    if (victim) {
        Discard(*victim);
    }
    return victim.has_value();
}

bool CacheSpace::EvictOneInUse() {
    const auto victim = WithLedger([](auto &files) { return files.EvictAny(); });
    if (victim) {
        // Removing a file that is open would free nothing.
        TryOnDisk([&] {
            if (const auto file = BlockFile::Open(directory.PathOf(victim->id))) {
                file->Erase(file->Shape().Blocks());
            }
        });
        Discard(*victim);
    }
    return victim.has_value();
}

void CacheSpace::Trim() {
    while (WithLedger([](auto &files) { return files.DiskBytes(); }) + reserved_bytes > CapBytes() &&
           (EvictOne(Admission::PROTECTED) || EvictOneInUse())) {
    }
    Publish();
}

void CacheSpace::GiveWay(uint64_t size_bytes, bool is_urgent) {
    const auto held_bytes = [&] { return WithLedger([](auto &files) { return files.DiskBytes(); }); };
    // The ledger counts a little more than the disk does, so the disk says when it is enough.
    const auto wanted_room_bytes = disk.RoomBytes(directory.path) + static_cast<int64_t>(size_bytes);
    // Some file systems free space late, and that must not cost the whole cache.
    const auto floor_bytes = held_bytes() - std::min(held_bytes(), 2 * size_bytes);
    TryOnDisk([&] {
        while (held_bytes() > floor_bytes && disk.RoomBytes(directory.path) < wanted_room_bytes &&
               (EvictOne(Admission::PROTECTED) || (is_urgent && EvictOneInUse()))) {
        }
    });
}

void CacheSpace::Discard(const CacheLedger::Victim &victim) {
    const auto path = directory.PathOf(victim.id);
    counters.evicted_bytes += victim.content_bytes;
    if (victim.blocks.empty()) {
        // Until the file is gone the ledger counts too little, so a failure here must lead to a new scan.
        const auto claim = std::exchange(scanned_under, {});
        std::filesystem::remove(path);
        scanned_under = claim;
        OwnTheChange();
        if (victim.was_warm) {
            directory.AdvanceEpoch();
        }
        return Publish();
    }
    std::shared_ptr<BlockFile> file;
    const bool erased = TryOnDisk([&] {
        file = BlockFile::Open(path);
        if (file) {
            std::ranges::for_each(victim.blocks, [&](BlockRange blocks) { file->Erase(blocks); });
        }
    });
    if (!erased || !file) {
        // Some file systems cannot make holes.
        return Discard(*WithLedger([&](auto &files) { return files.Remove(victim.id); }));
    }
    Publish();
}

void CacheSpace::Publish() {
    directory.PublishUsage(WithLedger([](auto &files) { return CacheUsage{files.ContentBytes(), files.DiskBytes()}; }));
}

uint64_t CacheSpace::UsableBytes() {
    const auto ours_bytes = static_cast<int64_t>(directory.PublishedUsage().disk_bytes + reserved_bytes);
    return std::min<uint64_t>(CapBytes(), std::max<int64_t>(0, ours_bytes + disk.RoomBytes(directory.path)));
}

uint64_t CacheSpace::CapBytes() const {
    return std::max(capacity_bytes.load(), SharedDirectory::OVERHEAD_BYTES) - SharedDirectory::OVERHEAD_BYTES;
}

void CacheSpace::SetError(const std::system_error *failure) {
    std::string text;
    if (failure) {
        const bool is_refusal = failure->code() == std::errc::operation_not_permitted;
        text = fmt::format("cannot write to the cache directory \"{}\": {}", directory.path.native(),
                           is_refusal ? failure->what() : failure->code().message());
    }
    const std::scoped_lock lock(ledger_mutex);
    error = std::move(text);
}

} // namespace stoker
