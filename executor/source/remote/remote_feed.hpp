#pragma once

#include "executor/source/remote/remote_follower.hpp"

namespace stoker {

struct CatalogSnapshot;
struct JobDefinition;
struct ViewDefinition;

//! Publishes what is known of Iceberg catalogs, Delta tables and globs, in the form in which the LakeFeed publishes a
//! lake. A state's id is its database's. Thread-safe.
//!
//! It polls only the tables that a view or an event-driven job of this process follows, and those that it is asked to.
class RemoteFeed {
public:
    //! Which definitions this process works for.
    struct Duties {
        std::function<bool()> refreshes_views;
        std::function<bool(const JobDefinition &, const CatalogSnapshot &)> runs_job;
    };

    struct Request {
        //! Those of other formats are passed over.
        std::vector<TableRef> tables;
        bool wants_files = false;
        Patron patron;
        bool is_turn = false;
    };

    RemoteFeed(Connections &connections, const Settings &settings, Duties duties);
    ~RemoteFeed();

    void Reconcile(const CatalogSnapshot &after);
    //! Call it when databases or duties may have changed. It never waits.
    void Review();

    //! What has been read so far. These never wait.
    [[nodiscard]] LakeStates States() const;
    [[nodiscard]] std::optional<RemoteTable> Find(const TableRef &table) const;

    // These poll on the caller's thread. A failure is put in the state, and they throw only on a stop.
    void Sync(const Request &request, const std::stop_token &stop);
    //! For a refresh of the located view. It also waits a moment for a commit that is dated just ahead.
    void SyncForRefresh(const ViewDefinition &view, const std::stop_token &stop);
    //! For a statement that waits for the view. It throws SqlError if a commit is dated too far ahead to wait for.
    void SyncForStatement(const ViewDefinition &view, const std::stop_token &stop);
    //! The names that its patterns may match, and the files of the tables that it chooses.
    void Sync(const JobDefinition &job, const std::stop_token &stop);
    //! The names of every attached catalog, and with `wants_files` the files of all their tables.
    LakeStates SyncCatalogs(bool wants_files, const std::stop_token &stop);

    //! `exists` is given for a table that was created or dropped. It never waits.
    void NoteCommit(const TableRef &table, std::optional<bool> exists);
    //! Has the table's next turn count as a change, for a reader that got an older version than the feed has.
    void AnnounceAgain(const TableRef &table);

    //! `on_change` must be quick, and outlive Stop.
    void Listen(std::function<void()> on_change);
    void Stop();

private:
    using Follower = std::shared_ptr<RemoteFollower>;

    //! Catches up with ATTACH and DETACH. By database id.
    std::map<std::string, Follower> Discover();
    [[nodiscard]] Follower FollowerOf(const TableRef &table) const;
    [[nodiscard]] Interest InterestIn(const LakeState &state) const;
    void Publish();
    //! Waits until a scan would read the table's newest commit. Gives how long that is yet, if it is over `patience`.
    [[nodiscard]] Duration AwaitVisible(const TableRef &table, Duration patience, const std::stop_token &stop) const;

    Connections &connections;
    const Settings &settings;
    const Duties duties;

    mutable Mutex mutex;
    bool is_stopped STOKER_GUARDED_BY(mutex) = false;
    std::shared_ptr<const CatalogSnapshot> catalog STOKER_GUARDED_BY(mutex);
    std::map<std::string, Follower> followers STOKER_GUARDED_BY(mutex);
    //! Detached, and perhaps still waiting for a server.
    std::vector<Follower> retired STOKER_GUARDED_BY(mutex);
    //! How many definitions name each database. The empty key counts those that may concern any.
    std::map<std::string, int64_t> mentions STOKER_GUARDED_BY(mutex);
    std::vector<std::function<void()>> listeners STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
