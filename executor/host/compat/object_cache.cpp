#include "executor/host/compat/object_cache.hpp"

#include <duckdb/storage/external_file_cache.hpp>
#include <duckdb/storage/object_cache.hpp>

#include <charconv>
#include <map>

namespace stoker {

// DuckDB lists no keys. An explicit instantiation may name private members, and the compiler checks them against its
// header.
using EvictableEntries = duckdb::SharedLruCache<std::string, duckdb::ObjectCacheEntry, duckdb::BufferPoolPayload>;
//! The least recently used first, so that a look at each keeps their order.
std::vector<std::string> KeysOf(duckdb::ObjectCache &cache);

template <auto LOCK, auto ENTRIES, auto NEWEST_FIRST>
struct KeyAccess {
    friend std::vector<std::string> KeysOf(duckdb::ObjectCache &cache) {
        const std::scoped_lock lock(cache.*LOCK);
        const auto &keys = cache.*ENTRIES.*NEWEST_FIRST;
        return {keys.rbegin(), keys.rend()};
    }
};
template struct KeyAccess<&duckdb::ObjectCache::lock_mutex, &duckdb::ObjectCache::lru_cache,
                          &EvictableEntries::lru_list>;

namespace {

constexpr size_t ENTRIES_WORTH_A_SWEEP = 128;
constexpr std::string_view FILE_PREFIX = "external_file_cache-";

//! From `ducklake:<attachment>:stats:<next file id>:table:<id>`.
struct StatisticsKey {
    std::string_view lake;
    uint64_t next_file_id = 0;
};

std::optional<StatisticsKey> AsStatisticsKey(std::string_view key) {
    constexpr std::string_view MARK = ":stats:";
    const auto mark = key.rfind(MARK);
    // A schema's key may have the mark in its lake's path.
    if (!key.starts_with("ducklake:") || mark == std::string_view::npos ||
        !key.substr(0, key.rfind(':')).ends_with(":table")) {
        return std::nullopt;
    }
    StatisticsKey parsed{key.substr(0, mark)};
    std::from_chars(&key[mark + MARK.size()], key.end(), parsed.next_file_id);
    return parsed;
}

//! The entry of a closed file that holds no bytes saves nothing: DuckDB opens such a file again.
void DropEmptyFileEntries(duckdb::DatabaseInstance &database, const std::vector<std::string> &keys) {
    for (const auto &key : keys) {
        if (!key.starts_with(FILE_PREFIX)) {
            continue;
        }
        const auto file =
            duckdb::ExternalFileCache::Get(database).GetOrCreateCachedFile(key.substr(FILE_PREFIX.size()));
        // The cache has one pointer, and we have the other.
        const bool is_closed = file.use_count() <= 2;
        if (is_closed && file->Ranges(file->lock.GetSharedLock()).empty()) {
            database.GetObjectCache().Delete(key);
        }
    }
}

//! A transaction that still needs one loads it again, from the catalog as it was when the transaction began.
void DropSupersededStatistics(duckdb::ObjectCache &cache, const std::vector<std::string> &keys) {
    std::map<std::string_view, uint64_t> newest;
    for (const auto &key : keys) {
        if (const auto parsed = AsStatisticsKey(key)) {
            newest[parsed->lake] = std::max(newest[parsed->lake], parsed->next_file_id);
        }
    }
    for (const auto &key : keys) {
        if (const auto parsed = AsStatisticsKey(key); parsed && parsed->next_file_id < newest.at(parsed->lake)) {
            cache.Delete(key);
        }
    }
}

} // namespace

void ObjectCacheSweeper::SweepIfGrown() {
    auto &cache = database.GetObjectCache();
    const auto entries = cache.GetEntryCount();
    fewest_entries = std::min(fewest_entries, entries);
    if (entries >= 2 * fewest_entries + ENTRIES_WORTH_A_SWEEP) {
        const auto keys = KeysOf(cache);
        DropSupersededStatistics(cache, keys);
        DropEmptyFileEntries(database, keys);
        fewest_entries = cache.GetEntryCount();
    }
}

} // namespace stoker
