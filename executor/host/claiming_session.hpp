#pragma once

#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/precedence.hpp"

#include <atomic>
#include <map>

namespace stoker {

class OpenTransactions;

//! A user's session, as the connections that DuckLake opens for it know it too. It takes their claims.
class ClaimingSession : public std::enable_shared_from_this<ClaimingSession> {
public:
    explicit ClaimingSession(duckdb::ClientContext &context);

    //! The one that last did something on this thread, or null. DuckLake does not say for whom it opens a connection.
    static std::shared_ptr<ClaimingSession> OnThisThread();
    void NoteOnThisThread();

    //! Keeps all background work away from the databases. `action` is as in "checkpoint".
    Claim ClaimWhole(const AttachedDatabases &databases, std::string_view action);
    //! Keeps our commits out of a SQLite catalog.
    Claim ClaimSqlite(const AttachedDatabases &databases, bool has_log);
    //! For such a claim on a catalog without a log, when its commit comes.
    void ExcludeReaders(Claim &claim, const AttachedDatabases &databases);
    //! Keeps our tasks from compacting or flushing the lake among these, which would fail the session's commit.
    //! The session holds that claim until EndUpkeepClaims, since a connection whose commit failed may never be freed.
    void ClaimAgainstUpkeep(const void *connection, const AttachedDatabases &databases);
    //! Those taken for that connection of DuckLake's, or all if it is null.
    void EndUpkeepClaims(const void *connection = nullptr);
    //! For databases that it has detached: see OpenTransactions::AwaitRelease.
    void AwaitRelease(const AttachedDatabases &detached, duckdb::MetaTransaction *own);

    //! Claims the lake until EndMaintenance.
    void BeginMaintenance(const duckdb::shared_ptr<duckdb::AttachedDatabase> &lake);
    //! Of the lake whose metadata is in that database, or of all if it is empty.
    void EndMaintenance(const std::string &metadata_name = {});

    //! `has_only_read` is of the transaction so far and of its present statement. `cannot_write` is of all of it.
    void NoteIntent(bool has_only_read, bool cannot_write);
    [[nodiscard]] bool CannotWrite() const { return cannot_write; }
    //! Whether it is inside a statement that may write.
    std::atomic<bool> is_writing{false};
    //! And whether its transaction may then do more than add rows.
    std::atomic<bool> is_editing{false};
    //! Gives up the claims that it holds only in case it should write.
    void LapseNow();
    [[nodiscard]] std::optional<std::string> HeldAgainstWork() const { return precedence->HeldAgainstWork(this); }

private:
    struct Maintenance {
        std::vector<std::string> databases;
        Claim claim;
    };

    [[nodiscard]] std::function<void()> StopCheck() const;
    void RenewLapse();

    const duckdb::weak_ptr<duckdb::ClientContext> context;
    const std::shared_ptr<Precedence> precedence;
    const std::shared_ptr<OpenTransactions> transactions;
    std::atomic<bool> has_only_read{false};
    std::atomic<bool> cannot_write{false};
    //! It spares the sessions that never use SQLite a lock at each statement.
    std::atomic<bool> has_claimed_sqlite{false};
    Mutex mutex;
    //! By the lake's alias.
    std::map<std::string, Maintenance> maintenance STOKER_GUARDED_BY(mutex);
    std::map<const void *, Claim> upkeep_claims STOKER_GUARDED_BY(mutex);
};

//! For the hooks from which DuckDB expects no exception. After an interrupt, the statement ends soon by itself.
void ClaimWithoutThrowing(const std::function<void()> &claim);

} // namespace stoker
