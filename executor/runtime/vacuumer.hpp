#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

class Scheduler;

//! Reclaims the deleted rows that DuckDB's checkpoints had to keep because background work was open beside them.
//! That needs a moment with no transaction, so it pauses the start of refreshes and tasks. It stops none.
class Vacuumer {
public:
    Vacuumer(duckdb::DatabaseInstance &instance, Scheduler &scheduler);

    //! Waits for a checkpoint that has begun.
    void Stop();

private:
    using SteadyClock = std::chrono::steady_clock;

    struct Pacing {
        //! It doubles while our own work outlasts it, so that work of any length leaves a gap at last.
        SteadyClock::duration longest_pause;
        //! The transaction that was in the way last time. No pause is spent on it twice.
        std::optional<uint64_t> obstacle;
    };

    void Run(const std::stop_token &stop);
    void VacuumWhatIsDue(const std::stop_token &stop);
    void PauseAndVacuum(const std::string &name, Pacing &pacing, const std::stop_token &stop);

    duckdb::DatabaseInstance &instance;
    Scheduler &scheduler;
    //! For the databases that are due, by name.
    std::map<std::string, Pacing> pacings;
    std::jthread thread;
};

} // namespace stoker
