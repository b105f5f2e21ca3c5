#pragma once

#include "executor/host/compat/sqlite_locks.hpp"

#include <optional>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

// Other processes go first too, on a lake whose catalog is in SQLite without a write-ahead log. There a commit that
// waits five seconds for a reader fails, and DuckLake then keeps the catalog locked until it is detached.
namespace stoker {

//! For a background commit. While it lives, no other process has a transaction on that catalog, so the commit fails
//! none and waits for none. For a transaction that has written any other kind of database it does nothing.
class SqliteTurn {
public:
    //! Throws a conflict if another process is writing, or goes on reading for long.
    explicit SqliteTurn(duckdb::ClientContext &context);
    SqliteTurn(const SqliteTurn &) = delete;
    SqliteTurn &operator=(const SqliteTurn &) = delete;
    ~SqliteTurn();

private:
    std::optional<SqliteLocks> locks;
};

//! Stops the background transactions that hold up another process's commit. Call it every second.
void GiveWayToOtherProcesses(duckdb::DatabaseInstance &database);

} // namespace stoker
