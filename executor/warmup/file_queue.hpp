#pragma once

#include "executor/cache/file_key.hpp"
#include "executor/source/lake_state.hpp"

#include <array>
#include <map>
#include <set>

namespace stoker {

//! Why a job wants a file, which decides what may give way to it.
enum class Need {
    //! It may evict. Oldest first, so that the job's watermark moves.
    LOAD,
    //! Free space only, newest first. If it does not fit it is skipped, and the job says so.
    BACKFILL,
    //! Like backfill, but it was warm once. If it does not fit, it has been evicted for good reason.
    REFILL
};

//! Each lane has a task of its own, so that a fresh commit never waits behind a backfill.
enum class Lane { EVICTING, FREE_SPACE };

struct FileAddress {
    std::string lake;
    FileId id = 0;

    auto operator<=>(const FileAddress &) const = default;
};

struct OwedFile {
    FileAddress address;
    TableId table_id = 0;
    FileKey key;
    bool is_delete_file = false;
    Need need = Need::LOAD;
    //! The lake is not warm through this snapshot until the file is. Zero for what came before the job.
    SnapshotId snapshot = 0;
    TimePoint triggered_at;
    uint32_t failures = 0;
};

//! The files that one job still owes one cache. Each is ready, taken, delayed or skipped; all but the skipped are
//! pending. Every change costs O(log n). Not thread-safe. Times to wait for are uptimes.
class FileQueue {
public:
    //! False if it is here already.
    bool Add(OwedFile file);
    //! Nothing unless it was pending.
    std::optional<OwedFile> Remove(const FileAddress &address);
    [[nodiscard]] std::vector<FileAddress> FilesIn(const std::string &lake) const;
    [[nodiscard]] bool IsPending(const FileAddress &address) const;
    [[nodiscard]] bool IsSkipped(const FileAddress &address) const { return skipped.contains(address); }

    [[nodiscard]] bool HasReady(Lane lane) const { return !ready.at(static_cast<size_t>(lane)).empty(); }
    //! At least one file if any is ready, however large it is.
    std::vector<OwedFile> Take(Lane lane, size_t max_files, uint64_t max_bytes);
    //! False if it was removed while it was being fetched.
    [[nodiscard]] bool IsTaken(const OwedFile &file) const;
    //! These three need a file that is here.
    void PutBack(const FileAddress &address);
    void Skip(const FileAddress &address);
    //! Counts a failure.
    void Delay(const FileAddress &address, Duration until);

    void ReleaseDelayed(Duration now);
    [[nodiscard]] std::optional<Duration> NextRelease() const;

    [[nodiscard]] size_t PendingFiles() const { return triggers.size(); }
    [[nodiscard]] uint64_t PendingBytes() const { return pending_bytes; }
    [[nodiscard]] uint64_t SkippedBytes() const { return skipped_bytes; }
    //! Pending files that have failed before.
    [[nodiscard]] size_t FailingFiles() const { return failing_files; }
    [[nodiscard]] std::optional<TimePoint> OldestTrigger() const;
    //! By lake, over pending and skipped files.
    [[nodiscard]] std::map<std::string, SnapshotId> OldestSnapshots() const;
    [[nodiscard]] std::map<std::string, SnapshotId> OldestPendingSnapshots() const;

private:
    enum class State { READY, TAKEN, DELAYED, SKIPPED };

    struct Entry {
        OwedFile file;
        State state = State::READY;
        Duration until{0};
    };

    //! Every index and total follows from the entries through these two.
    void Index(const Entry &entry);
    void Unindex(const Entry &entry);
    void Move(Entry &entry, State state);

    std::map<FileAddress, Entry> entries;
    std::array<std::set<std::pair<FileId, FileAddress>>, 2> ready;
    std::set<std::pair<Duration, FileAddress>> delayed;
    std::set<FileAddress> skipped;
    std::multiset<TimePoint> triggers;
    std::map<std::string, std::multiset<SnapshotId>> snapshots;
    std::map<std::string, std::multiset<SnapshotId>> pending_snapshots;
    uint64_t pending_bytes = 0;
    uint64_t skipped_bytes = 0;
    size_t failing_files = 0;
};

} // namespace stoker
