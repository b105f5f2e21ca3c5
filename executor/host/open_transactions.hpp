#pragma once

#include "common/mutex.hpp"
#include "executor/host/compat/lake_catalogs.hpp"

#include <functional>
#include <set>

namespace stoker {

//! Knows which databases each connection's transaction has used so far. That covers the background work that has no
//! pass, and the databases that work uses only by having them in its search path. Thread-safe.
class OpenTransactions {
public:
    //! For each new connection.
    static void Watch(duckdb::ClientContext &context);
    explicit OpenTransactions(duckdb::DatabaseInstance &database) : database(database) {}

    //! Adds the databases to the passes of the background transactions that have used them.
    void DeclareReads(const AttachedDatabases &databases) const;
    //! Waits for the background transactions that have used any of them by now. One that takes long is made to fail,
    //! as if it had lost a race. `check_stop` ends the wait by throwing.
    void AwaitBackground(const AttachedDatabases &databases, const std::function<void()> &check_stop) const;
    //! Makes them fail now, and does not wait.
    void StopBackground(const AttachedDatabases &databases) const;
    //! Waits until the caller's pointers are the last to these detached databases, but for users' transactions.
    //! `own` is the caller's transaction, which may be ending, or null.
    void AwaitRelease(const AttachedDatabases &detached, duckdb::MetaTransaction *own,
                      const std::function<void()> &check_stop) const;
    //! Names the background transactions that have used any of them. One that has ended is never named again.
    [[nodiscard]] std::set<uint64_t> BackgroundOn(const AttachedDatabases &databases) const;
    //! The same for all database servers.
    [[nodiscard]] std::set<uint64_t> BackgroundOnServers() const;

private:
    struct Entry;
    class Watcher;
    using Entries = std::vector<std::shared_ptr<Entry>>;

    [[nodiscard]] Entries All() const;

    duckdb::DatabaseInstance &database;
    mutable Mutex mutex;
    std::set<std::shared_ptr<Entry>> entries STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
