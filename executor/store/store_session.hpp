#pragma once

#include "executor/host/connections.hpp"

#include <string>

namespace stoker {

//! A connection to the store's database, for SQL that DuckDB and PostgreSQL both accept.
//! PostgreSQL gets the text as it is: that spares DuckDB's cached copy of its catalog, which other processes outdate.
class StoreSession {
public:
    //! Throws if the database is not attached, or is not PostgreSQL when it should be.
    StoreSession(Connections &connections, std::string database, bool is_postgres, std::stop_token stop);

    [[nodiscard]] const std::string &Database() const { return database; }
    [[nodiscard]] std::string Table(std::string_view name) const;
    //! A string literal.
    [[nodiscard]] std::string Text(std::string_view text) const;
    bool HasTable(const std::string &name);
    //! False in a read-only database, on a standby server, and for a role that may only read.
    bool MayUpdate(std::string_view table);

    //! Rolls back unless it is committed. In PostgreSQL each of its statements has 15 seconds, and gives up after
    //! waiting one second for a lock: see IsLockTimeout.
    [[nodiscard]] Transaction Begin();
    duckdb::unique_ptr<duckdb::MaterializedQueryResult> Read(const std::string &query);
    //! One or more statements. Call it inside a transaction.
    void Write(const std::string &statements);
    //! Holds off other processes' table creation until the transaction ends, since IF NOT EXISTS alone races, and
    //! makes the schema if it is missing.
    void LockForCreating();
    //! Once it is in a publication, PostgreSQL refuses to change a table that has no primary key and has not had this.
    void AllowReplication(std::string_view table);

private:
    //! Sends them after the timeouts, if the transaction has yet to get those.
    void ExecuteInPostgres(const std::string &statements);

    BackgroundConnection connection;
    const std::string database;
    const bool is_postgres;
    bool is_read_only = false;
    std::string schema_name = "stoker";
    std::string schema;
    bool needs_timeouts = false;
};

//! Whether a statement gave up because another session holds a lock. It may be tried again.
bool IsLockTimeout(const std::exception &error);

} // namespace stoker
