#pragma once

#include "catalog/lookup/lookup_index_definition.hpp"
#include "executor/lookup/table_version.hpp"

#include <filesystem>

namespace stoker {

//! On whose terms something is built.
struct BuildTerms {
    uint64_t max_disk_bytes = 0;
    uint64_t max_memory_bytes = 0;
    //! Empty to build in memory.
    std::filesystem::path directory;
    //! Only the rows that were last used before this tick may be evicted.
    uint64_t evict_before = UINT64_MAX;
    bool is_blocking = true;
};

//! One index's room: it builds lookup files within the limits, and evicts the least recently used. Thread-safe.
class RowCache {
public:
    //! Greater at each call.
    uint64_t Now() { return ++ticks; }

    [[nodiscard]] Space MakeSpace(const BuildTerms &terms);

    //! Builds the file's rows, or waits for the build that is under way. Null if there is no room for them.
    std::shared_ptr<const RowFile> Load(const std::shared_ptr<DataFile> &file, const TableVersion &version,
                                        TableReader &reader, const BuildTerms &terms);

    Budget budget;
    std::atomic<uint64_t> blocking_builds{0};
    std::atomic<uint64_t> background_builds{0};

private:
    bool EvictOne(uint64_t used_before);

    std::atomic<uint64_t> ticks{0};
    std::mutex mutex;
    std::vector<std::weak_ptr<DataFile>> cached;
};

} // namespace stoker
