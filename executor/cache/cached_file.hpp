#pragma once

#include "executor/cache/admission.hpp"
#include "executor/cache/blocks.hpp"
#include "executor/cache/file_key.hpp"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

namespace stoker {

class BlockCache;
class SharedFile;

//! A query fetches a file of up to this size whole, which takes less time than a second request would.
inline constexpr uint64_t SMALL_FILE_BYTES = 256 << 10;

//! Fills all of `out` from the real file, or throws. Several threads call it at once.
using Fetch = std::function<void(uint64_t offset, std::span<std::byte> out)>;

struct Download {
    uint64_t fetched_bytes = 0;
    uint64_t stored_bytes = 0;
    //! The last reason for which blocks were not stored.
    Refusal refusal = Refusal::NONE;

    Download &operator+=(const Download &other);
};

//! The traffic of some CachedFiles. Hits and misses are bytes asked for; a block that was read ahead is a miss.
struct Traffic {
    std::atomic<uint64_t> hit_bytes, miss_bytes, fetched_bytes, stored_bytes;
};

//! One query's or one warm-up's use of one file, through a cache. Thread-safe.
//! Only `fetch` makes it throw: when the cache's disk fails, it reads past it.
class CachedFile {
public:
    //! With PROBATION it is a query's, and counts in the cache's hits and misses. `traffic` may be null.
    CachedFile(BlockCache &cache, const FileKey &key, Admission admission, Fetch fetch,
               std::shared_ptr<Traffic> traffic = nullptr);
    CachedFile(const CachedFile &) = delete;
    CachedFile &operator=(const CachedFile &) = delete;
    ~CachedFile();

    //! Puts this mark on the copy, if there is one when this use ends.
    void MarkForLake(uint64_t mark) { lake_mark = mark; }

    [[nodiscard]] const FileKey &Key() const;
    //! The runs of `blocks` that are not cached.
    [[nodiscard]] std::vector<BlockRange> Missing(BlockRange blocks) const;
    [[nodiscard]] bool IsComplete() const;
    //! False while a miss would not be stored, because another process owns the directory or the disk is failing.
    [[nodiscard]] bool CanStore() const;
    //! Whether all that Read has returned is in the cache too.
    [[nodiscard]] bool StoredAllReads() const { return stored_all_reads; }

    //! The bytes must lie within the file.
    void Read(uint64_t offset, std::span<std::byte> out);
    //! Reads them only if they are all cached, and counts nothing.
    [[nodiscard]] bool Peek(uint64_t offset, std::span<std::byte> out) const;
    //! Gets at most one request's worth of blocks into the cache. Downloads nothing that it has no room for.
    Download Fill(BlockRange blocks);

private:
    std::vector<BlockRange> ReadCopy(ByteRange range, std::span<std::byte> out) const;
    void ReadMissing(std::vector<BlockRange> missing, ByteRange range, std::span<std::byte> out);
    void MarkFetched(const std::vector<BlockRange> &runs);
    void CountRead(ByteRange range);
    void CountDownload(const Download &download);

    const std::shared_ptr<SharedFile> shared;
    const Admission admission;
    const Fetch fetch;
    const std::shared_ptr<Traffic> traffic;
    const uint64_t serial;
    std::atomic<bool> stored_all_reads = true;
    std::atomic<bool> recorded_query = false;
    std::atomic<uint64_t> lake_mark = 0;

    std::mutex mutex;
    //! The blocks that this use had to get. Reading them is no hit, and no second use that would protect them.
    BlockSet fetched;
};

} // namespace stoker
