#pragma once

#include "common/time.hpp"

#include <nlohmann/json.hpp>

#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

namespace stoker {

//! One process, in one of the groups that it serves.
struct NodeStatus {
    std::string node;
    //! A group's key. Never a virtual group's.
    std::string compute_group;
    bool is_worker = false;
    bool alive = false;
    TimePoint last_seen;
};

//! What one process last said under a topic and key.
struct NodeReport {
    std::string node;
    bool alive = false;
    std::string key;
    nlohmann::json body;
};

//! The processes that share a store. With a private store there is one, which holds every pool and serves every group.
//! Thread-safe. Pools and groups are named by their keys.
//!
//! The calls that take a stop token ask PostgreSQL, so keep them out of Reconcile and timers. While it is down they
//! give what they last saw, and Error() says so. All other calls answer from memory.
class Cluster {
public:
    virtual ~Cluster() = default;

    //! Unique to this run of this process.
    [[nodiscard]] virtual const std::string &NodeId() const = 0;
    [[nodiscard]] virtual bool IsShared() const = 0;
    [[nodiscard]] virtual bool IsWorker() const = 0;
    //! Whether this process may refresh the pool's views now. A lease only saves work: writes need their own fence.
    [[nodiscard]] virtual bool HoldsPool(const std::string &pool) const = 0;
    //! Whether this process keeps the group's cache warm.
    [[nodiscard]] virtual bool ServesGroup(const std::string &group) const = 0;
    //! Why the shared store cannot be reached, or nothing.
    [[nodiscard]] virtual std::optional<std::string> Error() const = 0;

    virtual std::vector<NodeStatus> Nodes(std::stop_token stop) = 0;
    //! Whether a live worker holds the pool, or is there to take it over.
    virtual bool HasWorkerFor(const std::string &pool, std::stop_token stop) = 0;

    //! Replaces this process's report. It reaches the others within a second, or at Flush. With a private store
    //! reports are dropped, so ask IsShared before building one.
    virtual void Report(const std::string &topic, const std::string &key, nlohmann::json body) = 0;
    virtual void Withdraw(const std::string &topic, const std::string &key) = 0;
    virtual void Flush(std::stop_token stop) = 0;
    //! The OTHER processes' reports, under one key or all. A dead process's stay for an hour, marked as not alive.
    virtual std::vector<NodeReport> Reports(const std::string &topic, const std::optional<std::string> &key,
                                            std::stop_token stop) = 0;
    //! The same for keys that are used once. They are not remembered, so there are none while PostgreSQL is down.
    virtual std::vector<NodeReport> ReportsUnder(const std::string &topic, const std::set<std::string> &keys,
                                                 std::stop_token stop) = 0;

    //! Register listeners in a service's constructor. They must be quick, and are never called once the runtime stops.
    //! This one hears that HoldsPool or ServesGroup may answer differently.
    virtual void OnDutiesChanged(std::function<void()> listener) = 0;
    //! Hears, within a second, each new or changed report of another live process. Every listening process polls for
    //! them, so keep this for rare ones. If the listener throws, that report is logged and skipped.
    virtual void OnReport(const std::string &topic, std::function<void(const NodeReport &)> listener) = 0;
};

} // namespace stoker
