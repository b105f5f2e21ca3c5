#pragma once

#include "analyzer/environment.hpp"
#include "executor/host/background_marks.hpp"

#include <duckdb.hpp>

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

namespace stoker {

//! One of Stoker's own connections. It does not keep the background work alive, and one thread uses it at a time.
//! A failed query throws DuckDB's exception: catch std::exception, and ask ErrorText for the message.
class BackgroundConnection {
public:
    BackgroundConnection(BackgroundConnection &&) noexcept;
    BackgroundConnection &operator=(BackgroundConnection &&) noexcept;
    ~BackgroundConnection();

    duckdb::unique_ptr<duckdb::MaterializedQueryResult> Query(const std::string &sql);
    //! With values for $1, $2 and so on.
    duckdb::unique_ptr<duckdb::MaterializedQueryResult> Query(const std::string &sql,
                                                              duckdb::vector<duckdb::Value> parameters);
    //! Its rows are in DuckDB's buffers, which spill under memory_limit.
    duckdb::unique_ptr<duckdb::MaterializedQueryResult> QueryIntoBuffers(const std::string &sql);
    //! The count of changed rows, or 0 for a statement that has none.
    int64_t Execute(const std::string &sql);
    //! For binding and catalog look-ups. Runs in the open transaction, or else in one of its own.
    void WithContext(const std::function<void(duckdb::ClientContext &)> &body);

    //! Takes the search path and time zone. It does not check that the path's schemas exist.
    void Adopt(const SessionInfo &session);
    //! Reads through this group's cache and labels commits with it, in place of the process's group.
    void UseGroup(const std::string &group);
    //! Its statements are a user's own, as a task's are: they may not write to views, and views hear of their writes.
    void ActForUser();
    //! Replaces the token given to Open, for a connection that is kept between tasks.
    void StopOn(std::stop_token stop);

    duckdb::Connection &Native();

private:
    friend class Connections;
    friend class Transaction;
    struct State;
    explicit BackgroundConnection(std::unique_ptr<State> state);

    std::unique_ptr<State> state;
};

//! Rolls back unless it was committed.
class Transaction {
public:
    explicit Transaction(BackgroundConnection &connection);
    Transaction(const Transaction &) = delete;
    Transaction &operator=(const Transaction &) = delete;
    ~Transaction();

    void Commit();

private:
    BackgroundConnection &connection;
};

//! Opens background connections to one database. Thread-safe.
class Connections {
public:
    explicit Connections(duckdb::DatabaseInstance &database) : database(database) {}

    //! A new session, for some tens of microseconds. A stop interrupts its running query and fails all later ones.
    BackgroundConnection Open(std::stop_token stop = {});
    //! Stops every connection, present and future.
    void StopAll() { closing.request_stop(); }

    duckdb::DatabaseInstance &Database() { return database; }

private:
    duckdb::DatabaseInstance &database;
    std::stop_source closing;
};

//! See BackgroundConnection::ActForUser.
bool ActsForUser(duckdb::ClientContext &context);

} // namespace stoker
