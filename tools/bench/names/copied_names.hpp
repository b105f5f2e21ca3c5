#pragma once

#include "catalog/names/names_cache.hpp"
#include "common/sql_text.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace stoker {

//! The baselines: immutable hash maps of shared entries, of which each commit copies those that it changes.
//! With one shard that is everything. Neither can scan a prefix.
class CopiedNames {
public:
    explicit CopiedNames(size_t shards) : published(std::make_shared<Version>(shards)) {}

    [[nodiscard]] bool Contains(const LakeName &name) const {
        std::unique_lock lock(mutex);
        const auto version = published;
        lock.unlock();
        const auto key = KeyOf(name);
        return version->by_name.ShardOf(key)->contains(key);
    }

    //! One writer only.
    void Apply(const NameEvents &events) {
        auto next = std::make_shared<Version>(*published);
        const auto remove = [&](TableId id) {
            if (const auto entry = next->by_id.Edit(id).extract(id)) {
                const auto key = KeyOf(*entry.mapped());
                next->by_name.Edit(key).erase(key);
            }
        };
        std::ranges::for_each(events.dropped, remove);
        for (const auto &name : events.named) {
            remove(name.id);
            const auto key = KeyOf(name);
            next->by_id.Edit(name.id)[name.id] = next->by_name.Edit(key)[key] = std::make_shared<const LakeName>(name);
        }
        const std::lock_guard lock(mutex);
        published.swap(next);
    }

private:
    template <class Key>
    struct Index {
        using Shard = std::unordered_map<Key, std::shared_ptr<const LakeName>>;

        explicit Index(size_t count) : shards(count, std::make_shared<Shard>()) {}

        std::shared_ptr<Shard> &ShardOf(const Key &key) { return shards[std::hash<Key>()(key) % shards.size()]; }
        Shard &Edit(const Key &key) {
            auto &shard = ShardOf(key);
            if (shard.use_count() > 1) {
                shard = std::make_shared<Shard>(*shard);
            }
            return *shard;
        }

        std::vector<std::shared_ptr<Shard>> shards;
    };

    struct Version {
        explicit Version(size_t shards) : by_name(shards), by_id(shards) {}

        Index<std::string> by_name;
        Index<TableId> by_id;
    };

    static std::string KeyOf(const LakeName &name) { return FoldCase(name.schema + '.' + name.name); }

    mutable std::mutex mutex;
    std::shared_ptr<Version> published;
};

} // namespace stoker
