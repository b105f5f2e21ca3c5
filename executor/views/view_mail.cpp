#include "executor/views/view_mail.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/store/store.hpp"
#include "executor/views/control/run_state_json.hpp"

#include <boost/scope/scope_exit.hpp>

namespace stoker {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr const char *TOPIC = "view";
constexpr std::chrono::milliseconds POLL_INTERVAL{100};
//! A pool may have changed hands, or its holder may not have known the view yet.
constexpr std::chrono::seconds RESEND_INTERVAL{1};
//! A replica of the lake's catalog may not have the worker's commit yet.
constexpr std::chrono::seconds REPLICA_PATIENCE{5};

//! By lake id: its newest snapshot, and that snapshot's time.
using Positions = std::map<std::string, std::pair<SnapshotId, TimePoint>>;

Positions PositionsOf(const LakeFeed &feed) {
    Positions positions;
    for (const auto &[id, lake] : feed.States()) {
        positions[id] = {lake->snapshot_id, lake->snapshot_time};
    }
    return positions;
}

//! Empty unless one of the view's lakes is known to lack the commit that the other process has seen.
std::string FindCopy(LakeFeed &feed, const ViewDefinition &view, const Json &body, const std::stop_token &stop) {
    const auto positions = FromJson<Positions>(body.at("lakes"));
    for (const auto &id : LakesOf(view)) {
        const auto theirs = positions.find(id);
        if (theirs != positions.end() &&
            feed.Contains(id, {theirs->second.first, theirs->second.second}, stop) == false) {
            return "its worker has attached another copy of the lake than this process has";
        }
    }
    return {};
}

std::string NoWorkerReason(const std::string &pool) {
    return fmt::format("no live worker can hold execution pool \"{}\". Run stoker serve, or SET stoker_role = 'worker'",
                       pool);
}

} // namespace

ViewInbox::ViewInbox(const ViewServices &services, ViewDriver &driver)
    : services(services), driver(driver),
      inbox(services.cluster, services.scheduler, TOPIC, [this](const MailRequest &mail) { Receive(mail); }) {}

void ViewInbox::Receive(const MailRequest &mail) {
    if (!services.cluster.HoldsPool(FromJson<ViewRequest>(mail.body.at("request")).pool)) {
        return;
    }
    if (const Lock lock(mutex); !serving.insert(mail.token).second) {
        return;
    }
    services.scheduler.Housekeep("serve a request", [this, mail](const std::stop_token &stop) {
        const boost::scope::scope_exit served([&] {
            const Lock lock(mutex);
            serving.erase(mail.token);
        });
        if (!inbox.HasAnswered(mail.token)) {
            Serve(mail, stop);
        }
    });
}

void ViewInbox::Serve(const MailRequest &mail, const std::stop_token &stop) {
    const auto request = FromJson<ViewRequest>(mail.body.at("request"));
    if (services.store.Current()->version < request.catalog_version) {
        services.store.Reload(stop);
    }
    if (const auto view = driver.DefinitionOf(request.view_id)) {
        driver.CatchUpWithSources({view.get()}, request.kind, stop);
        const bool needs_same_lake = request.kind != RequestKind::CANCEL && request.kind != RequestKind::ABANDON;
        if (auto trouble = needs_same_lake ? FindCopy(services.feed, *view, mail.body, stop) : ""; !trouble.empty()) {
            inbox.Answer(request.token,
                         {{"answer", ToJson(ViewAnswer{std::move(trouble)})}, {"lakes", Json::object()}});
            return;
        }
        driver.CatchUpWithParents(*view, stop);
    }
    driver.Send(event::Requested{request, true});
}

void ViewInbox::Answer(const std::string &token, const ViewAnswer &answer) {
    inbox.Answer(token, {{"answer", ToJson(answer)}, {"lakes", ToJson(PositionsOf(services.feed))}});
}

ViewRequests::ViewRequests(const ViewServices &services, ViewDriver &driver, const Views &views, RequestOptions options)
    : services(services), driver(driver), views(views), outbox(services.cluster, TOPIC), answers(views.size()) {
    const auto version = services.store.Current()->version;
    for (const auto *view : views) {
        requests.push_back({NewRequestToken(services.cluster), options.kind, view->id,
                            options.is_own ? "" : FoldCase(view->pool), version, options.force});
    }
}

ViewRequests::~ViewRequests() {
    for (const auto &request : requests) {
        driver.Forget(request);
    }
}

std::optional<std::vector<ViewAnswer>> ViewRequests::Await(StatementContext &statement, Deadline deadline) {
    std::vector<ViewAnswer> received;
    for (SteadyClock::time_point resend_at; received.size() < requests.size();) {
        if (statement.stop.stop_requested() || SteadyClock::now() > deadline) {
            return std::nullopt;
        }
        if (SteadyClock::now() >= resend_at) {
            Send(statement.stop);
            resend_at = SteadyClock::now() + RESEND_INTERVAL;
        }
        const auto &request = requests[received.size()];
        auto &answer = answers[received.size()];
        if (!answer) {
            answer = driver.AwaitAnswer(request.token, POLL_INTERVAL, statement.stop);
        }
        if (!answer) {
            statement.progress = driver.Progress(request.view_id);
            ReadRemoteAnswers(statement.stop);
        } else if (!received.emplace_back(*answer).error.empty()) {
            break;
        }
    }
    return received;
}

void ViewRequests::Send(const std::stop_token &stop) {
    auto &cluster = services.cluster;
    driver.CatchUpWithSources(views, requests.empty() ? RequestKind::WAIT : requests.front().kind, stop);
    const auto catalog = services.store.Current();
    std::map<std::string, bool> has_worker;
    for (size_t i = 0; i < requests.size(); i++) {
        auto &request = requests[i];
        if (const auto *current = catalog->FindView(views[i]->table);
            current && current->id == request.view_id && !request.pool.empty()) {
            request.pool = FoldCase(current->pool);
        }
        if (answers[i]) {
            continue;
        }
        if (request.pool.empty() || cluster.HoldsPool(request.pool)) {
            driver.CatchUpWithParents(*views[i], stop);
            driver.Submit(request);
            continue;
        }
        if (!has_worker.contains(request.pool)) {
            has_worker[request.pool] = cluster.HasWorkerFor(request.pool, stop);
        }
        if (const auto error = cluster.Error(); error || !has_worker[request.pool]) {
            answers[i] = {error.value_or(NoWorkerReason(request.pool))};
            continue;
        }
        outbox.Post(request.token, {{"request", ToJson(request)}, {"lakes", ToJson(PositionsOf(services.feed))}});
    }
    if (WentRemote()) {
        outbox.Flush(stop);
    }
}

void ViewRequests::ReadRemoteAnswers(const std::stop_token &stop) {
    const auto received = outbox.Poll(stop);
    for (size_t i = 0; i < requests.size(); i++) {
        const auto found = received.find(requests[i].token);
        if (answers[i] || found == received.end() || found->second.empty()) {
            continue;
        }
        const auto &body = found->second.front().body;
        auto answer = FromJson<ViewAnswer>(body.at("answer"));
        if (auto trouble = answer.error.empty() ? FindCopy(services.feed, *views[i], body, stop) : "";
            !trouble.empty()) {
            lacks_commit_since = lacks_commit_since.value_or(SteadyClock::now());
            if (SteadyClock::now() < *lacks_commit_since + REPLICA_PATIENCE) {
                continue;
            }
            answer = {std::move(trouble)};
        }
        answers[i] = std::move(answer);
    }
}

} // namespace stoker
