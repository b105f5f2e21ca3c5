#pragma once

#include "executor/plugin/engine.hpp"

namespace stoker::shell {

class FailureLog;

//! From its construction on, logs this process's failures and recoveries on standard error. It reads only memory, so
//! it adds no load to a shared store, and keeps reporting while that is down.
class Server {
public:
    explicit Server(Connection &connection);

    //! Returns when a signal arrives.
    void Run();

private:
    void CheckStoreAndLakes();

    Connection &connection;
    //! The scheduler's threads share it.
    std::shared_ptr<FailureLog> failures;
};

} // namespace stoker::shell
