#include "executor/warmup/deleted_file_watch.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/cache/group_caches.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/store/store.hpp"

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr Duration FIRST_DELAY = 1s;
constexpr Duration INTERVAL = 5s;
constexpr Duration LONGEST_REST = 5min;
//! A sweep of a large lake is slow, so it rests this many times as long as it worked.
constexpr int REST_FACTOR = 50;

} // namespace

DeletedFileWatch::DeletedFileWatch(const WarmUpServices &services)
    : services(services), sweeping(services.scheduler, "drop_deleted_files", [this](const auto &stop) { Run(stop); }),
      timer(services.scheduler.After(FIRST_DELAY, [this] { sweeping.Request(); })) {}

void DeletedFileWatch::Run(const std::stop_token &stop) {
    const Duration began = services.clock.Uptime();
    std::vector<std::shared_ptr<BlockCache>> caches;
    const auto catalog = services.store.Current();
    for (const auto &[key, group] : catalog->groups) {
        const auto cache = services.caches.Find(key);
        if (cache && !has_run) {
            cache->RemoveOtherFormats();
        }
        if (cache && services.cluster.ServesGroup(key) && cache->ContentBytes() > 0) {
            caches.push_back(cache);
        }
    }
    has_run = has_run || !catalog->groups.empty();
    if (!caches.empty()) {
        deleted.Sweep(services.connections, caches, stop);
    }
    const Duration rest = (services.clock.Uptime() - began) * REST_FACTOR;
    timer = services.scheduler.After(std::clamp(rest, INTERVAL, LONGEST_REST), [this] { sweeping.Request(); });
}

} // namespace stoker
