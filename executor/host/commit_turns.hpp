#pragma once

#include "common/mutex.hpp"

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <string>

namespace stoker {

//! Keeps a refresh's commit out of the way of this process's short writes to the same lake. Whoever loses the race for
//! a snapshot id sleeps for up to 100 ms in DuckLake, and a writer that never pauses would win every race.
//! It only saves time, so each wait is short, and ends whether or not the way is clear. Thread-safe.
class CommitTurns : public std::enable_shared_from_this<CommitTurns> {
public:
    //! Dropping it ends the turn.
    using Turn = std::shared_ptr<void>;

    //! Both take the name of the lake's metadata database.
    //! Before a user's write reads the lake. It waits for a commit of ours that is under way.
    [[nodiscard]] Turn BeginWrite(const std::string &lake);
    //! Before our commit. It waits for the writes that have just begun, and for our other commits.
    [[nodiscard]] Turn BeginCommit(const std::string &lake);

private:
    using Time = std::chrono::steady_clock::time_point;

    struct Lake {
        //! When each open write began, the newest last. Those that wait for a commit are among them.
        std::list<Time> writes;
        //! The commits that wait, in order. The first may have been given the turn.
        std::list<bool> commits;
    };

    static void PassTurnOn(Lake &lake);

    Mutex mutex;
    std::condition_variable_any changed;
    std::map<std::string, Lake> lakes STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
