#pragma once

#include "executor/plugin/engine.hpp"

#include <duckdb.hpp>

namespace stoker::shell {

//! The sessions of a server that quack_serve started would keep the database from closing. Declare this before the
//! engine: quack lets go on a thread of its own, and the destructor waits a while for that, then closes the database.
class RemoteSessions {
public:
    ~RemoteSessions();

    //! Cancels their statements and stops the servers.
    void End(Engine &engine);

private:
    duckdb::shared_ptr<duckdb::DatabaseInstance> database;
};

} // namespace stoker::shell
