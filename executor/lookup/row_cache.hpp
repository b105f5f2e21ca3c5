#pragma once

#include "executor/lookup/index/space.hpp"
#include "executor/lookup/table_version.hpp"

#include <map>
#include <unordered_map>

namespace stoker {

//! On whose terms something is built.
struct BuildTerms {
    uint64_t max_disk_bytes = 0;
    uint64_t max_memory_bytes = 0;
    bool is_on_disk = false;
    //! The tick at which the work began. An open file is checked for changes once in each piece of work.
    uint64_t began = 0;
    //! Only the rows that were last used before this tick may be evicted.
    uint64_t evict_before = UINT64_MAX;
    //! Counts the lookup files that are built.
    std::atomic<uint64_t> *builds = nullptr;
    bool is_blocking = true;
};

//! One table's room, which all its indexes share. It opens and builds the files of rows within the limits, and evicts
//! the least recently used. Thread-safe.
class RowCache {
public:
    //! `shelf` is null if nothing may be written.
    RowCache(std::shared_ptr<FileShelf> shelf, const std::string &table_key);
    ~RowCache();

    //! Greater at each call, throughout the process.
    static uint64_t Now();
    //! Closes the least recently used file of any table in the process. False if none can be.
    static bool CloseColdest(uint64_t used_before = UINT64_MAX);

    //! For the keys of one index.
    [[nodiscard]] Space MakeSpace(const BuildTerms &terms, std::string key_folder);
    //! The file of that name that another version has, or else a new one.
    std::shared_ptr<DataFile> Share(ListedFile listed, std::string name);

    //! The rows of the file at `place`, if this or another process has built them. It never waits for a build.
    std::shared_ptr<const RowFile> Find(const TableVersion &version, size_t place, const BuildTerms &terms);
    //! Else it builds them, or waits for the build that is under way. Null if there is no room for them.
    std::shared_ptr<const RowFile> Load(const TableVersion &version, size_t place, TableReader &reader,
                                        const BuildTerms &terms);

    //! Removes from the disk the rows of files that no version holds, unless some process has them open.
    void Sweep(const BuildTerms &terms);
    void RemoveAll();

    const std::shared_ptr<FileShelf> shelf;
    Budget budget;
    //! The greatest among the table's indexes.
    std::atomic<uint64_t> max_disk_bytes{0};
    std::atomic<uint64_t> max_memory_bytes{0};

private:
    [[nodiscard]] Space RowSpace(const BuildTerms &terms);
    std::shared_ptr<const RowFile> OpenRows(const std::shared_ptr<DataFile> &file, const BuildTerms &terms);
    void Keep(const std::shared_ptr<DataFile> &file, std::shared_ptr<const RowFile> rows, const BuildTerms &terms);
    bool EvictOne(uint64_t used_before, bool is_on_disk);
    [[nodiscard]] uint64_t ColdestUse();
    void MakeWay(uint64_t size_bytes, uint64_t limit_bytes, bool is_for_rows);

    const std::string folder;
    Mutex mutex;
    std::unordered_map<std::string, std::weak_ptr<DataFile>> files STOKER_GUARDED_BY(mutex);
    //! The files whose rows are open, each by a tick at which it was used. Eviction brings that up to date.
    std::multimap<uint64_t, std::weak_ptr<DataFile>> open STOKER_GUARDED_BY(mutex);
    //! The folder when it was last measured, and what this process has written there since.
    std::optional<uint64_t> folder_bytes STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
