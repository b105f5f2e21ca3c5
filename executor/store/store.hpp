#pragma once

#include "catalog/catalog_snapshot.hpp"

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

namespace stoker {

class Connections;
class DefinitionTables;
struct StorePosition;

//! The durable definitions, and the newest snapshot of them that this process has seen. Thread-safe.
class Store {
public:
    using Snapshot = std::shared_ptr<const CatalogSnapshot>;
    using Listener = std::function<void(const CatalogSnapshot &before, const CatalogSnapshot &after)>;
    using Edit = std::function<std::vector<CatalogChange>(const CatalogSnapshot &)>;

    //! `on_change` hears each published snapshot, one at a time and in order. The first `before` is empty.
    Store(Connections &connections, std::string database, bool is_shared, Listener on_change);
    ~Store();

    //! Never waits. Before the first Reload it holds the built-in definitions alone.
    [[nodiscard]] Snapshot Current() const;

    //! Commits what `edit` returns, by compare-and-swap: it is called again, on a newer snapshot, if another thread
    //! or process got there first. No changes means no write. On return the changes are durable and the services have
    //! reconciled, so call it neither from Reconcile nor under a lock that Reconcile takes.
    Snapshot Update(const Edit &edit, const std::stop_token &stop = {});

    //! Reads what was committed since the current snapshot, or everything if the store was restored or replaced.
    //! Throws if the store is unreachable or of a newer format, or once it has been locked for 15 seconds.
    Snapshot Reload(const std::stop_token &stop = {});
    //! The same for a thread that has other duties: it does not wait for a locked store.
    Snapshot Poll(const std::stop_token &stop);

private:
    using SteadyTime = std::chrono::steady_clock::time_point;

    //! Null if the store is locked.
    Snapshot TryReload(const std::stop_token &stop);
    //! Null if the changes were not written, and the edit must be made again.
    Snapshot TryCommit(const std::vector<CatalogChange> &changes);
    Snapshot CatchUp(const std::stop_token &stop);
    void Publish(CatalogSnapshot next);

    std::unique_ptr<DefinitionTables> tables;
    const Listener on_change;
    //! Held while reading or writing the tables and publishing the outcome.
    std::timed_mutex write_mutex;
    //! That of `current`.
    std::unique_ptr<StorePosition> position;
    bool published = false;
    //! Counts the reads that found the store locked.
    std::atomic<uint64_t> locked_reads{0};
    //! When the first of those since the last good read began, or the end of time.
    std::atomic<SteadyTime> locked_since{SteadyTime::max()};
    mutable std::mutex current_mutex;
    Snapshot current;
};

} // namespace stoker
