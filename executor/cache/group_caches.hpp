#pragma once

#include "executor/cache/block_cache.hpp"

#include <map>
#include <mutex>

namespace stoker {

//! The compute groups' caches, each in a private directory under `root`. Thread-safe. Names ignore case.
class GroupCaches {
public:
    //! Nothing is made on disk until something is cached.
    //! `is_allowed`, if given, is asked before each use of a directory.
    explicit GroupCaches(std::filesystem::path root, std::function<bool()> is_allowed = {});

    //! Adds a group's cache, or changes its cap.
    void Configure(std::string_view group, uint64_t capacity_bytes);
    //! Deletes the group's directory. Whoever still holds the cache reads past it.
    void Remove(std::string_view group);
    //! Null for a group that is not configured.
    [[nodiscard]] std::shared_ptr<BlockCache> Find(std::string_view group) const;
    //! For files that have been removed from their store.
    void DropEverywhere(std::span<const std::string> paths) const;

private:
    const std::filesystem::path root;
    const std::function<bool()> is_allowed;
    mutable std::mutex mutex;
    std::map<std::string, std::shared_ptr<BlockCache>> caches;
};

} // namespace stoker
