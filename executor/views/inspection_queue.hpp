#pragma once

#include "common/mutex.hpp"
#include "executor/views/control/events.hpp"
#include "executor/views/view_services.hpp"

#include <condition_variable>
#include <deque>
#include <stop_token>

namespace stoker {

//! Carries out the machine's inspections, one at a time for each database, so that one which hangs delays no other.
//! Thread-safe.
class InspectionQueue {
public:
    //! `report` is called with no lock held.
    InspectionQueue(const ViewServices &services, std::function<void(const event::Inspected &)> report)
        : services(services), report(std::move(report)) {}

    void Add(effect::Inspect inspect);
    //! Waits, briefly, until no run state is being read.
    void AwaitStates(const std::stop_token &stop);

private:
    void Drain(const std::string &database_id, const std::stop_token &stop);
    std::vector<effect::Inspect> TakeBatch(const std::string &database_id);

    const ViewServices &services;
    const std::function<void(const event::Inspected &)> report;

    Mutex mutex;
    std::condition_variable_any state_read;
    //! A database is here while a task works for it.
    std::map<std::string, std::deque<effect::Inspect>> waiting STOKER_GUARDED_BY(mutex);
    size_t unread_states STOKER_GUARDED_BY(mutex) = 0;
};

} // namespace stoker
