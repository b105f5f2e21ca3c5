#pragma once

#include "catalog/pools/pool_assignment.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"

#include <atomic>

namespace stoker {

class StoreSession;

//! How long a heartbeat or a lease lasts, on the server's clock.
inline constexpr std::chrono::seconds LEASE_LENGTH{15};

//! A report's topic and key.
using ReportId = std::pair<std::string, std::string>;
//! Each report's JSON, or nothing for one that is withdrawn.
using ReportChanges = std::map<ReportId, std::optional<std::string>>;

struct WrittenReport {
    std::string topic;
    NodeReport report;
    TimePoint written;
};

struct Workforce {
    Workers workers;
    //! Leases that have not run out.
    PoolHolders holders;
};

//! One process's SQL on the `nodes`, `leases` and `reports` tables in PostgreSQL. Thread-safe. Every call can throw.
class ClusterTables {
public:
    ClusterTables(duckdb::DatabaseInstance &database, std::string store, std::string node);

    void Heartbeat(const std::set<std::string> &groups, bool is_worker, const std::stop_token &stop);
    //! Takes or renews the leases that it can among `pools`, gives up all others, and returns those that it holds.
    std::set<std::string> Lease(const std::set<std::string> &pools, const std::stop_token &stop);
    void WriteReports(const ReportChanges &changes, const std::stop_token &stop);
    //! Deletes the rows of processes that have been silent for an hour, and of `former_node`.
    void ForgetTheDead(const std::string &former_node, const std::stop_token &stop);
    void Leave();

    std::vector<NodeStatus> ReadOtherNodes(const std::stop_token &stop);
    Workforce ReadWorkforce(const std::stop_token &stop);
    //! No keys means all. A report that is not JSON is logged and left out.
    std::vector<WrittenReport> ReadReports(const std::string &topic, const std::set<std::string> &keys,
                                           const std::stop_token &stop);
    std::vector<WrittenReport> ReadLiveReportsSince(const std::vector<std::string> &topics, TimePoint since,
                                                    const std::stop_token &stop);

private:
    //! Runs `body` in a transaction, creating the tables first if they are missing.
    void InTransaction(const std::stop_token &stop, const std::function<void(StoreSession &)> &body);
    std::vector<WrittenReport> ReadReportsWhere(const std::function<std::string(StoreSession &)> &condition,
                                                const std::stop_token &stop);

    //! Not the runtime's, which are stopped before Leave.
    Connections connections;
    const std::string store;
    const std::string node;
    std::atomic<bool> tables_seen{false};
};

} // namespace stoker
