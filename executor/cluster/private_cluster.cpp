#include "common/mutex.hpp"
#include "executor/cluster/cluster_member.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <random>

namespace stoker {

namespace {

class PrivateCluster final : public ClusterMember {
public:
    PrivateCluster(bool is_worker, std::function<TimePoint()> now) : is_worker(is_worker), now(std::move(now)) {}

    const std::string &NodeId() const override { return node; }
    bool IsShared() const override { return false; }
    bool IsWorker() const override { return is_worker; }
    bool HoldsPool(const std::string &) const override { return is_worker; }
    bool ServesGroup(const std::string &) const override { return true; }
    std::optional<std::string> Error() const override { return std::nullopt; }

    std::vector<NodeStatus> Nodes(std::stop_token) override {
        const Lock lock(mutex);
        std::vector<NodeStatus> nodes;
        nodes.reserve(groups.size());
        for (const auto &group : groups) {
            nodes.push_back({node, group, is_worker, true, now()});
        }
        return nodes;
    }
    bool HasWorkerFor(const std::string &, std::stop_token) override { return is_worker; }

    // There is nobody to tell, and nobody to hear from.
    void Report(const std::string &, const std::string &, nlohmann::json) override {}
    void Withdraw(const std::string &, const std::string &) override {}
    void Flush(std::stop_token) override {}
    std::vector<NodeReport> Reports(const std::string &, const std::optional<std::string> &, std::stop_token) override {
        return {};
    }
    std::vector<NodeReport> ReportsUnder(const std::string &, const std::set<std::string> &, std::stop_token) override {
        return {};
    }
    void OnDutiesChanged(std::function<void()>) override {}
    void OnReport(const std::string &, std::function<void(const NodeReport &)>) override {}
    void Tick(const std::stop_token &) override {}
    void Leave() override {}

    void SetDuties(Duties duties) override {
        const Lock lock(mutex);
        groups = std::move(duties.all_groups);
    }

private:
    const std::string node = NewNodeId();
    const bool is_worker;
    const std::function<TimePoint()> now;
    Mutex mutex;
    std::set<std::string> groups STOKER_GUARDED_BY(mutex);
};

} // namespace

std::unique_ptr<ClusterMember> MakePrivateCluster(bool is_worker, std::function<TimePoint()> now) {
    return std::make_unique<PrivateCluster>(is_worker, std::move(now));
}

std::string NewNodeId() {
    std::array<char, HOST_NAME_MAX + 1> host{};
    gethostname(host.data(), HOST_NAME_MAX);
    return fmt::format("{}-{}-{:08x}", host.data(), getpid(), std::random_device()());
}

} // namespace stoker
