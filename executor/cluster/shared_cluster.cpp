#include "common/json.hpp"
#include "common/log.hpp"
#include "common/mutex.hpp"
#include "executor/cluster/cluster_member.hpp"
#include "executor/cluster/report_exchange.hpp"
#include "executor/host/errors.hpp"

namespace stoker {

namespace {

using SteadyTime = std::chrono::steady_clock::time_point;

constexpr std::chrono::seconds HEARTBEAT_INTERVAL{3};
//! This process stops trusting a lease this long before the server may give it to another.
constexpr std::chrono::seconds LEASE_MARGIN{2};
constexpr std::chrono::minutes PURGE_INTERVAL{10};

SteadyTime Now() {
    return std::chrono::steady_clock::now();
}

class SharedCluster final : public ClusterMember {
public:
    SharedCluster(duckdb::DatabaseInstance &database, std::string store, bool is_worker, std::string former_node,
                  std::function<bool(const std::string &)> is_running_in)
        : is_worker(is_worker), former_node(std::move(former_node)), is_running_in(std::move(is_running_in)),
          tables(database, std::move(store), node) {}

    const std::string &NodeId() const override { return node; }
    bool IsShared() const override { return true; }
    bool IsWorker() const override { return is_worker; }

    bool HoldsPool(const std::string &pool) const override {
        const Lock lock(mutex);
        return held.contains(pool) && Now() < held_until;
    }

    bool ServesGroup(const std::string &group) const override {
        const Lock lock(mutex);
        return duties.own_groups.contains(group);
    }

    std::optional<std::string> Error() const override {
        const Lock lock(mutex);
        return write_error ? write_error : read_error;
    }

    std::vector<NodeStatus> Nodes(std::stop_token stop) override {
        Attempt(read_error, [&] {
            auto nodes = tables.ReadOtherNodes(stop);
            const Lock lock(mutex);
            other_nodes = std::move(nodes);
        });
        const auto now = RealNow();
        const Lock lock(mutex);
        auto nodes = other_nodes;
        for (const auto &group : duties.own_groups) {
            nodes.push_back({node, group, is_worker, true, now});
        }
        return nodes;
    }

    bool HasWorkerFor(const std::string &pool, std::stop_token stop) override {
        const auto pools = CurrentDuties().pools;
        const auto need = std::ranges::find(pools, pool, &PoolNeed::pool);
        return need != pools.end() && std::ranges::any_of(Nodes(stop), [&](const NodeStatus &status) {
                   return status.alive && status.is_worker && need->IsMetBy({status.compute_group});
               });
    }

    void Report(const std::string &topic, const std::string &key, nlohmann::json body) override {
        exchange.Set({topic, key}, DumpJson(body));
    }

    void Withdraw(const std::string &topic, const std::string &key) override { exchange.Set({topic, key}, {}); }

    void Flush(std::stop_token stop) override {
        const Lock writing(write_mutex);
        Attempt(write_error, [&]() STOKER_REQUIRES(write_mutex) {
            const auto now = Now();
            const auto current = CurrentDuties();
            if (current != announced || now - last_heartbeat >= HEARTBEAT_INTERVAL) {
                Heartbeat(current, now, stop);
            }
            exchange.Send(stop);
        });
    }

    std::vector<NodeReport> Reports(const std::string &topic, const std::optional<std::string> &key,
                                    std::stop_token stop) override {
        Attempt(read_error, [&] { exchange.Fetch(topic, key, stop); });
        return exchange.LastFetched(topic, key);
    }

    std::vector<NodeReport> ReportsUnder(const std::string &topic, const std::set<std::string> &keys,
                                         std::stop_token stop) override {
        std::vector<NodeReport> reports;
        Attempt(read_error, [&] {
            for (auto &written : tables.ReadReports(topic, keys, stop)) {
                reports.push_back(std::move(written.report));
            }
        });
        return reports;
    }

    void OnDutiesChanged(std::function<void()> listener) override { duty_listeners.push_back(std::move(listener)); }

    void OnReport(const std::string &topic, std::function<void(const NodeReport &)> listener) override {
        exchange.Listen(topic, std::move(listener));
    }

    void SetDuties(Duties next) override {
        Lock lock(mutex);
        const bool groups_changed = next.own_groups != duties.own_groups;
        duties = std::move(next);
        lock.unlock();
        if (groups_changed) {
            NotifyDutyListeners();
        }
    }

    void Tick(const std::stop_token &stop) override {
        Flush(stop);
        Attempt(read_error, [&] { exchange.DeliverNews(stop); });
        if (!Error() && Now() - last_purge >= PURGE_INTERVAL) {
            last_purge = Now();
            Attempt(write_error, [&] { tables.ForgetTheDead(former_node, stop); });
        }
        Lock lock(mutex);
        const bool lapsed = Now() >= held_until && !held.empty();
        if (lapsed) {
            held.clear();
        }
        const bool changed = std::exchange(held_changed, false) || lapsed;
        lock.unlock();
        if (changed) {
            NotifyDutyListeners();
        }
    }

    void Leave() override {
        const Lock writing(write_mutex);
        // Waiting on a server that is known to be down would only delay the close.
        if (announced && !Error()) {
            Attempt(write_error, [&] {
                exchange.Send({});
                tables.Leave();
            });
        }
    }

private:
    Duties CurrentDuties() const {
        const Lock lock(mutex);
        return duties;
    }

    void NotifyDutyListeners() {
        std::ranges::for_each(duty_listeners, [](const auto &listener) { listener(); });
    }

    void Attempt(std::optional<std::string> &error, const std::function<void()> &work) {
        std::optional<std::string> failure;
        try {
            work();
        } catch (const std::exception &exception) {
            if (IsInterrupt(exception) || IsConflict(exception)) {
                return;
            }
            LogFailure("could not reach the other processes", exception);
            failure = ErrorText(exception);
        }
        const Lock lock(mutex);
        error = std::move(failure);
    }

    void Heartbeat(const Duties &current, SteadyTime now, const std::stop_token &stop) STOKER_REQUIRES(write_mutex) {
        tables.Heartbeat(current.own_groups, is_worker, stop);
        if (now - last_heartbeat >= LEASE_LENGTH) {
            exchange.ResendAll();
        }
        if (is_worker) {
            RenewLeases(current.pools, now, stop);
        }
        announced = current;
        last_heartbeat = now;
    }

    void RenewLeases(const std::vector<PoolNeed> &pools, SteadyTime asked_at, const std::stop_token &stop) {
        const auto workforce = tables.ReadWorkforce(stop);
        std::set<std::string> assigned;
        for (const auto &[pool, worker] : AssignPools(pools, workforce.workers, workforce.holders)) {
            if (worker == node) {
                assigned.insert(pool);
            }
        }
        // A pool that goes to another worker is first closed here, and released once its last task has ended.
        auto wanted = assigned;
        for (const auto &[pool, holder] : workforce.holders) {
            if (holder == node && (HoldsPool(pool) || is_running_in(pool))) {
                wanted.insert(pool);
            } else if (holder != node) {
                wanted.erase(pool);
            }
        }
        auto leased = tables.Lease(wanted, stop);
        std::erase_if(leased, [&](const std::string &pool) { return !assigned.contains(pool); });

        const Lock lock(mutex);
        held_changed = held_changed || leased != held || (Now() >= held_until && !leased.empty());
        held = std::move(leased);
        held_until = asked_at + LEASE_LENGTH - LEASE_MARGIN;
    }

    const std::string node = NewNodeId();
    const bool is_worker;
    const std::string former_node;
    const std::function<bool(const std::string &)> is_running_in;
    ClusterTables tables;
    ReportExchange exchange{tables};
    //! Filled before the first Tick.
    std::vector<std::function<void()>> duty_listeners;
    SteadyTime last_purge = Now() - PURGE_INTERVAL;

    Mutex write_mutex;
    std::optional<Duties> announced STOKER_GUARDED_BY(write_mutex);
    SteadyTime last_heartbeat STOKER_GUARDED_BY(write_mutex);

    mutable Mutex mutex;
    Duties duties STOKER_GUARDED_BY(mutex);
    std::set<std::string> held STOKER_GUARDED_BY(mutex);
    SteadyTime held_until STOKER_GUARDED_BY(mutex);
    bool held_changed STOKER_GUARDED_BY(mutex) = false;
    std::vector<NodeStatus> other_nodes STOKER_GUARDED_BY(mutex);
    //! Kept apart, so that a read which works does not hide a heartbeat which cannot be written.
    std::optional<std::string> write_error;
    std::optional<std::string> read_error;
};

} // namespace

std::unique_ptr<ClusterMember> MakeSharedCluster(duckdb::DatabaseInstance &database, std::string store, bool is_worker,
                                                 std::string former_node,
                                                 std::function<bool(const std::string &pool)> is_running_in) {
    return std::make_unique<SharedCluster>(database, std::move(store), is_worker, std::move(former_node),
                                           std::move(is_running_in));
}

} // namespace stoker
