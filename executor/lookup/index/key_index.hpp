#pragma once

#include "executor/lookup/index/key_run.hpp"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace stoker {

//! A data file at one snapshot.
struct LiveFile {
    [[nodiscard]] bool IsDeleted(uint32_t row) const {
        return deleted.Size() != 0 && (deleted.As<uint8_t>()[row / 8] >> row % 8 & 1) != 0;
    }

    std::shared_ptr<const FileKeys> keys;
    //! A bit for each row, or empty if none is deleted.
    Region deleted;
};

struct RowAddress {
    //! Counts within KeyIndex::Files.
    uint32_t file = NO_FILE;
    uint32_t row = 0;

    auto operator<=>(const RowAddress &) const = default;
};

//! Finds the live rows for a key's hash, at one snapshot. Immutable; snapshots share their runs.
//! Hashes can collide, so the caller compares the row's key, and asks FindOlder if it differs.
class KeyIndex {
public:
    using Runs = std::vector<std::shared_ptr<const KeyRun>>;

    KeyIndex() = default;
    //! The runs must hold the keys of all the files. Their entries for other files are ignored.
    KeyIndex(std::vector<LiveFile> files, const Runs &runs);

    //! Sets each of `found` to the live row of that hash with the highest id, or to no file.
    void Find(std::span<const uint64_t> hashes, std::span<RowAddress> found) const;
    //! The next live row of that hash after `than`, or the first if `than` has no file.
    [[nodiscard]] RowAddress FindOlder(uint64_t hash, RowAddress than) const;
    //! Appends every live row of those hashes, in no order. It gives up, and returns false, past `max_found` in all.
    bool FindAll(std::span<const uint64_t> hashes, std::vector<RowAddress> &found, size_t max_found = SIZE_MAX) const;
    [[nodiscard]] int64_t RowId(RowAddress address) const { return files[address.file].keys->RowId(address.row); }

    //! The same index in fewer runs, each several times the size of all that follow it, and none mostly dead.
    //! Nothing if it is so already. Throws NoRoom.
    [[nodiscard]] std::optional<KeyIndex> Merged(const Space &space, const CheckStop &check_stop) const;

    //! Pairs of a new file here and a file of `older` that have a key in common, judged by a sample of its keys.
    [[nodiscard]] std::vector<std::pair<uint32_t, uint32_t>> Overlaps(const KeyIndex &older) const;

    [[nodiscard]] const std::vector<LiveFile> &Files() const { return files; }
    //! Those with a live file, largest first.
    [[nodiscard]] Runs LiveRuns() const;
    [[nodiscard]] uint64_t SizeBytes() const;
    //! False once one of its files has been written to or removed. It must then not be searched.
    [[nodiscard]] bool IsUnchanged() const;

private:
    struct LiveRun {
        std::shared_ptr<const KeyRun> run;
        //! For each of the run's files, its place in `files`, or NO_FILE if it has ended.
        std::vector<uint32_t> places;
        uint64_t live_entries = 0;
    };

    //! Calls `visit` with the place of each hash that the run may hold, once its entries are on their way from memory.
    template <class Visit>
    static void ForEachCandidate(const KeyRun &run, std::span<const uint64_t> hashes, Visit visit);
    void KeepNewer(RowAddress &best, RowAddress candidate) const;
    [[nodiscard]] size_t FirstToMerge() const;

    std::vector<LiveFile> files;
    std::vector<LiveRun> runs;
};

} // namespace stoker
