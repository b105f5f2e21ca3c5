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

    [[nodiscard]] const std::string &Schema() const { return schema; }
    [[nodiscard]] std::string Table(std::string_view name) const;
    //! A string literal.
    [[nodiscard]] std::string Text(std::string_view text) const;
    bool HasTable(const std::string &name);

    //! Rolls back unless it is committed.
    [[nodiscard]] Transaction Begin() { return Transaction(connection); }
    duckdb::unique_ptr<duckdb::MaterializedQueryResult> Read(const std::string &query);
    //! One or more statements. Call it inside a transaction.
    void Write(const std::string &statements);
    //! Holds off other processes' table creation until the transaction ends: IF NOT EXISTS alone races.
    void LockForCreating();

private:
    BackgroundConnection connection;
    const std::string database;
    const bool is_postgres;
    bool is_read_only = false;
    std::string schema_name = "stoker";
    std::string schema;
};

} // namespace stoker
