#include "executor/cluster/mailbox.hpp"

#include <fmt/format.h>

#include <atomic>

namespace stoker {

namespace {

std::string RequestTopic(const std::string &topic) {
    return topic + "/request";
}

std::string AnswerTopic(const std::string &topic) {
    return topic + "/answer";
}

} // namespace

std::string NewRequestToken(const Cluster &cluster) {
    static std::atomic<uint64_t> last_serial{0};
    return fmt::format("{}/{}", cluster.NodeId(), ++last_serial);
}

Outbox::~Outbox() {
    for (const auto &token : tokens) {
        cluster.Withdraw(RequestTopic(topic), token);
    }
}

void Outbox::Post(const std::string &token, Json body) {
    tokens.insert(token);
    // Only a report that has changed is delivered again.
    cluster.Report(RequestTopic(topic), token, {{"post", ++posts}, {"body", std::move(body)}});
}

void Outbox::Flush(const std::stop_token &stop) {
    if (!IsEmpty()) {
        cluster.Flush(stop);
    }
}

std::map<std::string, std::vector<MailAnswer>> Outbox::Poll(const std::stop_token &stop) {
    std::map<std::string, std::vector<MailAnswer>> answers;
    if (!IsEmpty()) {
        for (auto &report : cluster.ReportsUnder(AnswerTopic(topic), tokens, stop)) {
            answers[report.key].push_back({std::move(report.node), std::move(report.body)});
        }
    }
    return answers;
}

Inbox::Inbox(Cluster &cluster, Scheduler &scheduler, std::string topic_p,
             std::function<void(const MailRequest &)> on_request)
    : cluster(cluster), scheduler(scheduler), topic(std::move(topic_p)) {
    cluster.OnReport(RequestTopic(topic), [this, on_request = std::move(on_request)](const NodeReport &report) {
        if (!HasAnswered(report.key)) {
            on_request({report.key, report.body.at("body")});
        }
    });
}

bool Inbox::HasAnswered(const std::string &token) const {
    const Lock lock(mutex);
    return expiries.contains(token);
}

void Inbox::Answer(const std::string &token, Json body) {
    const Lock lock(mutex);
    cluster.Report(AnswerTopic(topic), token, std::move(body));
    expiries[token] = scheduler.After(ANSWER_LIFETIME, [this, token] {
        const Lock expiring(mutex);
        cluster.Withdraw(AnswerTopic(topic), token);
        expiries.erase(token);
    });
    if (!std::exchange(is_flush_queued, true)) {
        scheduler.Housekeep("answer", [this](const std::stop_token &stop) {
            Lock flushing(mutex);
            is_flush_queued = false;
            flushing.unlock();
            cluster.Flush(stop);
        });
    }
}

} // namespace stoker
