#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

namespace duckdb {
class Connection;
} // namespace duckdb

namespace stoker {

class BlockCache;

struct WarmedSelect {
    uint64_t rows = 0;
    //! What the query read of files that the cache serves, and the part of that which was cached already.
    uint64_t scanned_bytes = 0;
    uint64_t already_cached_bytes = 0;
    //! What was downloaded, in whole blocks, and the part of that which the cache took.
    uint64_t fetched_bytes = 0;
    uint64_t stored_bytes = 0;
};

//! Runs `query` on `connection` and discards its rows. All that it reads goes into `cache` as warm-up, not as hits and
//! misses: the footers, delete files, columns and row groups that it needs. Throws the query's error.
WarmedSelect WarmSelect(duckdb::Connection &connection, std::shared_ptr<BlockCache> cache, const std::string &query,
                        const std::stop_token &stop);

} // namespace stoker
