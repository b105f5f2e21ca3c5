#include "executor/cache/group_caches.hpp"

#include "common/sql_text.hpp"
#include "executor/cache/cache_space.hpp"
#include "executor/storage/private_directory.hpp"

namespace stoker {

GroupCaches::GroupCaches(std::filesystem::path root, std::function<bool()> is_allowed)
    : root(std::move(root)), is_allowed(std::move(is_allowed)) {}

void GroupCaches::Configure(std::string_view group, uint64_t capacity_bytes) {
    if (root.empty()) {
        return;
    }
    const auto name = FoldCase(group);
    std::unique_lock lock(mutex);
    auto &known = caches[name];
    if (!known) {
        known = std::make_shared<BlockCache>(root / FileNameFor(name), capacity_bytes, is_allowed);
    }
    const auto cache = known;
    lock.unlock();
    cache->SetCapacity(capacity_bytes);
}

void GroupCaches::Remove(std::string_view group) {
    std::unique_lock lock(mutex);
    const auto removed = caches.extract(FoldCase(group));
    lock.unlock();
    if (removed) {
        removed.mapped()->space->Retire();
    }
}

std::shared_ptr<BlockCache> GroupCaches::Find(std::string_view group) const {
    const std::scoped_lock lock(mutex);
    const auto found = caches.find(FoldCase(group));
    return found == caches.end() ? nullptr : found->second;
}

void GroupCaches::DropEverywhere(std::span<const std::string> paths) const {
    std::unique_lock lock(mutex);
    const auto all = caches;
    lock.unlock();
    for (const auto &[name, cache] : all) {
        cache->DropPaths(paths);
    }
}

} // namespace stoker
