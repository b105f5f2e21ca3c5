#pragma once

#include "executor/cluster/pool_services.hpp"
#include "executor/scheduler/scheduler.hpp"

#include <nlohmann/json.hpp>

#include <map>

namespace stoker {

struct CatalogSnapshot;
struct PoolDefinition;

//! Tells the other processes what this one's pools are doing. With a private store it does nothing.
//! Like a service, it must outlive the scheduler's threads.
class PoolReporter {
public:
    //! Of each pool, others see every running task, this many waiting ones and this many ended ones.
    static constexpr size_t REPORTED_TASKS = 100;

    explicit PoolReporter(const PoolServices &services);

private:
    struct Sent {
        nlohmann::json load;
        OutcomeCounts ended{};
    };

    void ReportLater();
    void Report();

    const PoolServices services;
    //! By pool key. Only the timer's callback touches it.
    std::map<std::string, Sent> sent;
    std::mutex timer_mutex;
    Timer timer;
};

struct PoolTotals {
    std::shared_ptr<const PoolDefinition> pool;
    //! The load is that of all live processes. `ended` is this process's own.
    PoolStatus status;
};

template <class Status>
struct OnNode {
    std::string node;
    Status status;
};

// These add up all processes, so with a shared store they ask PostgreSQL.

//! In order of name.
std::vector<PoolTotals> ReadPools(const PoolServices &services, const CatalogSnapshot &catalog,
                                  const std::stop_token &stop);
std::vector<OnNode<TaskStatus>> ReadQueue(const PoolServices &services, const std::stop_token &stop,
                                          size_t max_waiting_per_pool = Scheduler::ALL);
//! In the order that they ended.
std::vector<OnNode<TaskRecord>> ReadHistory(const PoolServices &services, const std::stop_token &stop,
                                            size_t max_per_pool = Scheduler::ALL);

} // namespace stoker
