#pragma once

#include "executor/host/compat/lake_transaction.hpp"

// DuckLake tries a commit again when it loses the race for a snapshot id, and a refresh can make any commit lose. The
// guard watches the metadata connection of each transaction that writes, and makes that second try right:
//
// - The retry rolls back what a flush, an expiry, a cleanup or set_option wrote before the commit. The guard
//   repeats it.
// - It fails a commit that has a conflict which DuckLake overlooks (lake_conflicts.hpp).
// - It corrects the dates in delete files (lake_delete_files.hpp).
// - An expired snapshot's id is free again, so a commit can land behind the newest. The guard makes it lose instead.
//
// It also keeps a rewrite from losing a column's bounds (lake_bounds.hpp), since a task's CHECKPOINT would bring that
// on.
namespace stoker {

//! Guards the session's open transaction on that lake, from now on. Calling it again does nothing.
//! A catalog without transactions rolls nothing back, and gets no guard.
void GuardCommit(duckdb::ClientContext &session, duckdb::AttachedDatabase &lake);

//! These two call GuardCommit for each statement that says that it writes a lake.
void GuardLakeWrites(duckdb::DatabaseInstance &database);
void GuardPreparedLakeWrites(duckdb::ClientContext &session);

//! Keeps every other commit to a lake waiting, in any process, so that a transaction cannot lose.
class WriteTurn {
public:
    explicit WriteTurn(duckdb::ClientContext &session) : session(session) {}
    WriteTurn(const WriteTurn &) = delete;
    WriteTurn &operator=(const WriteTurn &) = delete;
    ~WriteTurn();

    //! Call it first in each of the session's transactions. With a DuckDB catalog, a commit that is under way at the
    //! first call can still win.
    void Take(duckdb::AttachedDatabase &lake);

private:
    duckdb::ClientContext &session;
};

} // namespace stoker
