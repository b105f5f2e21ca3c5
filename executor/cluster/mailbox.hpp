#pragma once

#include "common/json.hpp"
#include "common/mutex.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/scheduler/scheduler.hpp"

#include <map>

// Requests and answers between the processes that share a store. A request goes to all OTHER live processes, and any
// number of them may answer. A process serves its own requests directly. With a private store nothing is delivered.
namespace stoker {

struct MailRequest {
    std::string token;
    Json body;
};

struct MailAnswer {
    std::string node;
    Json body;
};

//! A token that no other request of any process has.
std::string NewRequestToken(const Cluster &cluster);

//! The requests of one statement, and the only place where their answers are kept. Destroying it withdraws them.
//! One thread uses it at a time. While the store is down nothing arrives, and Cluster::Error says why.
class Outbox {
public:
    Outbox(Cluster &cluster, std::string topic) : cluster(cluster), topic(std::move(topic)) {}
    Outbox(const Outbox &) = delete;
    Outbox &operator=(const Outbox &) = delete;
    ~Outbox();

    //! It leaves at Flush. Posting under a token again makes the processes that have not answered hear it again.
    void Post(const std::string &token, Json body);
    void Flush(const std::stop_token &stop);
    //! The answers so far, by token. It asks PostgreSQL once, or not at all if nothing was posted.
    std::map<std::string, std::vector<MailAnswer>> Poll(const std::stop_token &stop);
    [[nodiscard]] bool IsEmpty() const { return tokens.empty(); }

private:
    Cluster &cluster;
    const std::string topic;
    std::set<std::string> tokens;
    uint64_t posts = 0;
};

//! Serves one topic's requests. Thread-safe. Make it in a service's constructor: it must outlive the scheduler's
//! threads.
class Inbox {
public:
    //! Long enough for the asker to read an answer, through an outage of the store.
    static constexpr std::chrono::minutes ANSWER_LIFETIME{2};

    //! `on_request` hears a request within a second of each time that it is posted, until it is answered here.
    //! It must be quick. If it throws, that request is logged and skipped.
    Inbox(Cluster &cluster, Scheduler &scheduler, std::string topic,
          std::function<void(const MailRequest &)> on_request);

    //! Safe under any lock. The answer leaves at once, and never ahead of what Cluster::Report was given before it.
    void Answer(const std::string &token, Json body);
    [[nodiscard]] bool HasAnswered(const std::string &token) const;

private:
    Cluster &cluster;
    Scheduler &scheduler;
    const std::string topic;
    mutable Mutex mutex;
    //! By token, for each answer that stands.
    std::map<std::string, Timer> expiries STOKER_GUARDED_BY(mutex);
    bool is_flush_queued STOKER_GUARDED_BY(mutex) = false;
};

} // namespace stoker
