#pragma once

#include <chrono>

namespace stoker {
class Connection;
}

namespace stoker::shell {

//! While it lives, SIGINT, SIGTERM and SIGHUP interrupt the connection and any read, so that the database can be closed
//! in good order. A third signal that finds the first still pending ends the process. There is one at a time.
class Signals {
public:
    explicit Signals(Connection &connection);
    Signals(const Signals &) = delete;
    Signals &operator=(const Signals &) = delete;
    ~Signals();

    //! The number of the signal that has arrived, or 0.
    [[nodiscard]] static int Pending();
    //! Forgets a Ctrl-C that has been dealt with. A request to end stays pending.
    static void ForgetInterrupt();
    //! Sleeps for `span`, or until a signal arrives. Returns whether one is pending.
    static bool Wait(std::chrono::milliseconds span);
};

} // namespace stoker::shell
