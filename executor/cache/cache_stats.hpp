#pragma once

#include <cstdint>
#include <string>

namespace stoker {

//! The sizes describe the directory, whichever process owns it. The counters are this process's.
struct CacheStats {
    uint64_t capacity_bytes = 0;
    //! Of the cached files' contents.
    uint64_t cached_bytes = 0;
    //! What the cap limits: contents, headers and rounding to the disk's pages.
    uint64_t disk_bytes = 0;
    //! Hits and misses are bytes that queries asked for.
    uint64_t hit_bytes = 0;
    uint64_t miss_bytes = 0;
    uint64_t warmed_bytes = 0;
    uint64_t evicted_bytes = 0;
    uint64_t corrupt_blocks = 0;
    //! Why the last write to the cache failed. The next one that succeeds clears it.
    std::string error;
};

} // namespace stoker
