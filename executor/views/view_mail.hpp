#pragma once

#include "executor/cluster/mailbox.hpp"
#include "executor/views/view_driver.hpp"

namespace stoker {

// Requests about views, on their way to the process that holds the view's pool. Two processes can take a lake and its
// copy for one lake. So each side says which commits it has seen, and the other checks that its own lake has them.

//! Serves the requests of other processes.
class ViewInbox {
public:
    ViewInbox(const ViewServices &services, ViewDriver &driver);

    void Answer(const std::string &token, const ViewAnswer &answer);

private:
    void Receive(const MailRequest &mail);
    void Serve(const MailRequest &mail, const std::stop_token &stop);

    const ViewServices &services;
    ViewDriver &driver;
    Mutex mutex;
    //! Tokens. An asker posts again each second, and a request that was served twice could append twice.
    std::set<std::string> serving STOKER_GUARDED_BY(mutex);
    Inbox inbox;
};

struct RequestOptions {
    RequestKind kind = RequestKind::WAIT;
    //! This process answers, whoever holds the pool.
    bool is_own = false;
    bool force = false;
};

struct StatementContext;

//! One statement's requests of one kind, for some views at once. Destroying it withdraws them.
class ViewRequests {
public:
    using Deadline = std::chrono::steady_clock::time_point;

    ViewRequests(const ViewServices &services, ViewDriver &driver, const Views &views, RequestOptions options);
    ViewRequests(const ViewRequests &) = delete;
    ~ViewRequests();

    //! The answers in the order of the views, up to the first that is an error. Nothing if it was stopped, or ran out
    //! of time.
    std::optional<std::vector<ViewAnswer>> Await(StatementContext &statement, Deadline deadline = Deadline::max());
    [[nodiscard]] bool WentRemote() const { return !outbox.IsEmpty(); }

private:
    void Send(const std::stop_token &stop);
    void ReadRemoteAnswers(const std::stop_token &stop);

    const ViewServices &services;
    ViewDriver &driver;
    const Views views;
    Outbox outbox;
    std::vector<ViewRequest> requests;
    std::vector<std::optional<ViewAnswer>> answers;
    //! When an answer first named a commit that this process's lake lacks.
    std::optional<Deadline> lacks_commit_since;
};

} // namespace stoker
