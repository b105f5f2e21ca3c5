#include "executor/warmup/deleted_files.hpp"

#include "common/log.hpp"
#include "executor/cache/block_cache.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/precedence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace stoker {
namespace {

//! What one lake keeps in its store.
class KeptSet {
public:
    KeptSet(std::string data_path, const std::vector<std::string> &paths) : data_path(std::move(data_path)) {
        for (const auto &path : paths) {
            hashes.insert(Hash(WithoutSignature(path)));
        }
    }

    //! The lake has most paths relative to some directory, so any ending of `path` may be the one.
    [[nodiscard]] bool Keeps(std::string_view path) const {
        while (!hashes.contains(Hash(path))) {
            const auto slash = path.find('/');
            if (slash == std::string_view::npos) {
                return false;
            }
            path.remove_prefix(slash + 1);
        }
        return true;
    }

    //! Whether the path alone shows that it is this lake's, even once the lake has forgotten it.
    [[nodiscard]] bool Made(const std::string &path) const {
        return data_path.ends_with('/') && path.starts_with(data_path) && IsNamedByDuckLake(path);
    }

    [[nodiscard]] uint64_t Mark() const { return LakeMarkOf(data_path); }

private:
    static size_t Hash(std::string_view path) { return std::hash<std::string_view>()(path); }

    std::string data_path;
    std::unordered_set<size_t> hashes;
};

bool TryToRead(Connections &connections, const std::string &alias, const std::stop_token &stop,
               const std::function<void(BackgroundConnection &)> &read) {
    try {
        Precedence::Of(connections.Database())->RunGivingWay({.reads = {alias}}, stop, [&](const auto &token) {
            auto connection = connections.Open(token);
            read(connection);
        });
        return true;
    } catch (const std::exception &error) {
        if (!IsInterrupt(error)) {
            LogFailure(fmt::format("could not learn which files lake \"{}\" has deleted", alias), error);
        }
        return false;
    }
}

void DropDeleted(BlockCache &cache, const std::vector<ListedCopy> &copies, const std::vector<KeptSet> &lakes) {
    std::vector<FileKey> deleted;
    for (const auto &copy : copies) {
        const auto had = [&](const KeptSet &lake) { return copy.lake_mark == lake.Mark() || lake.Made(copy.key.path); };
        const auto keeper = std::ranges::find_if(lakes, [&](const KeptSet &lake) { return lake.Keeps(copy.key.path); });
        if (keeper == lakes.end() && std::ranges::any_of(lakes, had)) {
            deleted.push_back(copy.key);
        } else if (keeper != lakes.end() && !had(*keeper)) {
            // It has been read only as plain Parquet, as it is while being registered.
            cache.MarkForLake(copy.key, keeper->Mark());
        }
    }
    if (!deleted.empty()) {
        cache.Drop(deleted);
    }
}

} // namespace

void DeletedFiles::Sweep(Connections &connections, std::span<const std::shared_ptr<BlockCache>> caches,
                         const std::stop_token &stop) {
    const auto attached = ListLakeAttachments(connections.Database());
    Inputs inputs;
    for (const auto &lake : attached) {
        TryToRead(connections, lake.alias, stop, [&](BackgroundConnection &connection) {
            inputs.lakes[lake.oid] = CountKeptFiles(connection, lake.alias);
        });
    }
    for (const auto &cache : caches) {
        inputs.caches.insert(cache->Directory());
    }
    if (inputs.lakes.empty() || inputs == swept) {
        return;
    }

    // The caches are listed before the lakes, or a file that was committed and cached in between would seem deleted.
    std::vector<std::vector<ListedCopy>> copies;
    for (const auto &cache : caches) {
        copies.push_back(cache->Files(stop));
    }
    std::vector<KeptSet> lakes;
    for (const auto &lake : attached) {
        const auto read = [&](BackgroundConnection &connection) {
            lakes.emplace_back(lake.data_path, KeptFilePaths(connection, lake.alias));
        };
        if (inputs.lakes.contains(lake.oid) && !TryToRead(connections, lake.alias, stop, read)) {
            inputs.lakes.erase(lake.oid);
        }
    }
    for (size_t index = 0; index < caches.size() && !stop.stop_requested(); ++index) {
        DropDeleted(*caches[index], copies[index], lakes);
    }
    swept = std::move(inputs);
}

} // namespace stoker
