#pragma once

#include "executor/cache/file_key.hpp"
#include "executor/cache/files/checked_versions.hpp"

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace duckdb {
class ClientContext;
class Connection;
} // namespace duckdb

namespace stoker {

class BandwidthLimit;
class BlockCache;

enum class WarmResult {
    //! The whole file is in the cache, or it is a local file that needs no copy.
    WARM,
    //! It does not fit, in the free space or in the whole cache.
    NO_ROOM,
    //! Another process owns the directory and has not warmed it yet. Ask again later.
    OWNED_ELSEWHERE,
    //! No query could tell that a copy is current, so none is made.
    UNCACHEABLE,
    //! Its blocks were dropped from the cache as they came, as by SYSTEM DROP CACHE.
    REMOVED,
    //! The store or the cache disk failed. Blocks that did arrive are kept.
    FAILED,
    STOPPED
};

struct WarmOutcome {
    WarmResult result = WarmResult::STOPPED;
    //! What this call downloaded. Blocks that were cached, or that another job or a query was fetching, are not in it.
    uint64_t fetched_bytes = 0;
    //! For REMOVED, FAILED and UNCACHEABLE. It holds no credential.
    std::string error;
};

struct WarmOptions {
    //! Evict nothing but replaced files. A file that would not fit whole is not begun.
    bool free_space_only = false;
    //! Optional. Called first, in the transaction in which the files are opened.
    std::function<void(duckdb::ClientContext &)> prepare;
    //! Optional. A job keeps one for all its batches.
    BandwidthLimit *bandwidth = nullptr;
    //! Optional. Where the lake of a file stands, by its index, so that queries need not ask the store about it again.
    std::function<std::optional<AttachedSnapshot>(size_t)> moment_of;
    //! Optional. Told of each file as it ends, by its index in the batch, on any thread but one call at a time.
    std::function<void(size_t, const WarmOutcome &)> on_file;
};

//! Pulls whole lake files into `cache`, many requests at a time, starting them in the order given. Returns an outcome
//! for each, and does not throw for a file's failure. Files of one batch never evict each other.
//! `connection` lends its secrets and settings, and must be in no transaction.
std::vector<WarmOutcome> WarmFiles(duckdb::Connection &connection, BlockCache &cache, std::span<const FileKey> files,
                                   const WarmOptions &options, const std::stop_token &stop);

} // namespace stoker
