#include "executor/cluster/mailbox.hpp"
#include "executor/scheduler/clock.hpp"

#include <catch2/catch_test_macros.hpp>

namespace stoker {
namespace {

//! Hears its own reports, as if another process had made them.
class EchoingCluster final : public Cluster {
public:
    const std::string &NodeId() const override { return node; }
    bool IsShared() const override { return true; }
    bool IsWorker() const override { return true; }
    bool HoldsPool(const std::string &) const override { return true; }
    bool ServesGroup(const std::string &) const override { return true; }
    std::optional<std::string> Error() const override { return std::nullopt; }
    std::vector<NodeStatus> Nodes(std::stop_token) override { return {}; }
    bool HasWorkerFor(const std::string &, std::stop_token) override { return true; }
    void Flush(std::stop_token) override {}
    void OnDutiesChanged(std::function<void()>) override {}

    void Report(const std::string &topic, const std::string &key, Json body) override {
        reports[{topic, key}] = body;
        if (const auto listener = listeners.find(topic); listener != listeners.end()) {
            listener->second({node, true, key, body});
        }
    }
    void Withdraw(const std::string &topic, const std::string &key) override { reports.erase({topic, key}); }
    void OnReport(const std::string &topic, std::function<void(const NodeReport &)> listener) override {
        listeners[topic] = std::move(listener);
    }
    std::vector<NodeReport> Reports(const std::string &, const std::optional<std::string> &, std::stop_token) override {
        throw std::logic_error("a real cluster would remember these for ever");
    }
    std::vector<NodeReport> ReportsUnder(const std::string &topic, const std::set<std::string> &keys,
                                         std::stop_token) override {
        std::vector<NodeReport> found;
        for (const auto &[id, body] : reports) {
            if (id.first == topic && keys.contains(id.second)) {
                found.push_back({node, true, id.second, body});
            }
        }
        return found;
    }

    std::map<std::pair<std::string, std::string>, Json> reports;

private:
    const std::string node = "node";
    std::map<std::string, std::function<void(const NodeReport &)>> listeners;
};

TEST_CASE("Mailbox: a request is heard until it is answered, and then nothing of either is kept") {
    FakeClock clock(TimePoint{});
    Scheduler scheduler(clock);
    EchoingCluster cluster;
    int heard = 0;
    Inbox inbox(cluster, scheduler, "topic", [&](const MailRequest &) { heard++; });
    {
        Outbox outbox(cluster, "topic");
        outbox.Post("token", 1);
        outbox.Post("token", 1);
        CHECK(outbox.Poll({}).empty());
        inbox.Answer("token", 2);
        outbox.Post("token", 1);
        CHECK(heard == 2);
        CHECK(outbox.Poll({}).at("token").at(0).body == 2);
    }
    CHECK(cluster.reports.size() == 1);
    clock.Advance(Inbox::ANSWER_LIFETIME);
    CHECK(scheduler.WaitUntilIdle());
    scheduler.Shutdown();
    CHECK(cluster.reports.empty());
}

} // namespace
} // namespace stoker
