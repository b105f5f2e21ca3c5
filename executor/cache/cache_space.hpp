#pragma once

#include "executor/cache/cache_ledger.hpp"
#include "executor/cache/cache_stats.hpp"
#include "executor/cache/directory_scan.hpp"
#include "executor/storage/budget.hpp"
#include "executor/storage/shared_directory.hpp"

#include <atomic>

namespace stoker {

//! Keeps a cache's directory within its cap, and out of its disk's last tenth. Thread-safe, and a failing disk makes no
//! method throw.
//!
//! The disk says which blocks are present, so reading needs nothing from here. The ledger only has to count no less
//! than the disk holds, and it is built when the owner first needs it.
class CacheSpace {
public:
    //! Room for some blocks of one file. It is given back unless they are stored.
    class Reservation {
    public:
        Reservation(const Reservation &) = delete;
        Reservation &operator=(const Reservation &) = delete;
        //! Evicts as far as `admission` allows. The file must be pinned, and `file` is its copy if that is open.
        Reservation(CacheSpace &space, const FileKey &key, std::shared_ptr<BlockFile> file, BlockRange blocks,
                    Admission admission);
        ~Reservation();

        //! Writes the blocks, unless they have been refused. A failure becomes a refusal.
        void Store(std::span<const std::byte> bytes);

        Refusal refusal = Refusal::NONE;
        //! The copy that the blocks go to, which may be a new one. Null if there is none.
        std::shared_ptr<BlockFile> file;

    private:
        CacheSpace &space;
        const CopyId id;
        const BlockRange blocks;
        Admission admission;
        uint64_t disk_bytes = 0;
        BudgetShare booking;
    };

    struct Counters {
        std::atomic<uint64_t> hit_bytes, miss_bytes, warmed_bytes, evicted_bytes, corrupt_blocks;
    };

    CacheSpace(std::filesystem::path path, uint64_t capacity_bytes, std::function<bool()> is_allowed, DiskBudget &disk);

    //! Null if none of this version is cached.
    [[nodiscard]] std::shared_ptr<BlockFile> OpenCopy(const FileKey &key);
    //! Of whichever version is cached.
    [[nodiscard]] std::shared_ptr<BlockFile> OpenCopy(CopyId id);
    [[nodiscard]] bool IsOwner();
    void Release();
    //! Whether the last write failed.
    [[nodiscard]] bool IsFailing();

    //! These never wait for the disk.
    void Pin(CopyId id);
    void Unpin(CopyId id);
    void Touch(CopyId id, BlockRange blocks);

    void Protect(std::span<const FileKey> files);
    void MarkReplaced(std::span<const FileKey> files);
    void Drop(std::span<const CopyId> files);
    void WriteNote(std::string_view name, std::string_view text);
    void SetCapacity(uint64_t new_capacity_bytes);
    //! Has the directory scanned if no other process owns it, even if this one has released it.
    void TidyUp();
    //! Removes the directory, and stores nothing from now on.
    void Retire();

    [[nodiscard]] CacheStats Stats();
    [[nodiscard]] uint64_t UsableBytes();
    [[nodiscard]] uint64_t FreeBytes();
    [[nodiscard]] uint64_t Epoch();

    SharedDirectory directory;
    Counters counters;

private:
    enum class Ledger { READY, SCANNING, NO_DIRECTORY, NOT_OWNER, FAILED };

    //! Returns `space_mutex`, locked. With `wait`, the state is never SCANNING.
    std::unique_lock<std::mutex> Acquire(Ledger &state, bool create, bool wait);
    //! Runs `work` under `space_mutex` if the ledger can be made ready. A released directory is owned only meanwhile.
    void AsOwner(const std::function<void()> &work);
    //! These need `space_mutex`.
    Ledger CatchUp(bool create);
    void FinishScan();
    std::shared_ptr<BlockFile> ListedCopy(const FileKey &key, std::shared_ptr<BlockFile> file);
    std::optional<BudgetShare> MakeRoom(uint64_t disk_bytes, Admission admission);
    bool EvictOne(Admission admission);
    bool EvictOneInUse();
    void Trim();
    void GiveWay(uint64_t size_bytes, bool is_urgent);
    void Discard(const CacheLedger::Victim &victim);
    void Publish();
    //! Call it after adding or removing a file, or the next CatchUp takes that for a stranger's doing.
    void OwnTheChange() { changed_at = directory.ChangedAt(); }

    [[nodiscard]] uint64_t CapBytes() const;
    void SetError(const std::system_error *failure);
    //! Runs `work` on the ledger under `ledger_mutex`.
    template <class Work>
    auto WithLedger(Work &&work) {
        const std::scoped_lock lock(ledger_mutex);
        return work(ledger);
    }

    DiskBudget &disk;
    //! Held, across disk work, by whoever creates or removes files. Take it before `ledger_mutex`.
    std::mutex space_mutex;
    SharedDirectory::Claim scanned_under;
    std::filesystem::file_time_type changed_at;
    std::optional<DirectoryScan> scan;
    bool is_retired = false;
    std::atomic<bool> is_released = false;
    std::atomic<uint64_t> capacity_bytes;
    std::atomic<uint64_t> reserved_bytes = 0;

    std::mutex ledger_mutex;
    CacheLedger ledger;
    std::string error;
    //! Last, since the budget calls on the rest.
    const DiskBudget::Tenancy tenancy;
};

} // namespace stoker
