#include "executor/runtime/object_cache_sweeper.hpp"

#include "executor/host/compat/object_cache.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/open_transactions.hpp"

namespace stoker {

namespace {

constexpr size_t ENTRIES_WORTH_A_SWEEP = 128;

} // namespace

void ObjectCacheSweeper::Tick() {
    DropSuperseded();
    const auto &cache = database.GetObjectCache();
    const auto entries = cache.GetEntryCount();
    fewest_entries = std::min(fewest_entries, entries);
    if (entries >= 2 * fewest_entries + ENTRIES_WORTH_A_SWEEP) {
        const auto keys = ObjectCacheKeys(database);
        superseded = SupersededStatistics(keys);
        older_transactions = InstanceState<OpenTransactions>(database)->Serials();
        DropSuperseded();
        DropEmptyFileEntries(database, keys);
        fewest_entries = cache.GetEntryCount();
    }
}

void ObjectCacheSweeper::DropSuperseded() {
    if (superseded.empty()) {
        return;
    }
    const auto open = InstanceState<OpenTransactions>(database)->Serials();
    if (std::ranges::none_of(open, [&](auto serial) { return older_transactions.contains(serial); })) {
        for (const auto &key : std::exchange(superseded, {})) {
            database.GetObjectCache().Delete(key);
        }
    }
}

} // namespace stoker
