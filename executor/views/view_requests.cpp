#include "catalog/catalog_snapshot.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/views/view_coordinator.hpp"

namespace stoker {

namespace {

constexpr size_t MAX_ABANDONED = 1000;
//! Long enough for the asker to read it, through an outage of the store.
constexpr std::chrono::minutes ANSWER_LIFETIME{2};

bool IsAboutChange(RequestKind kind) {
    return kind == RequestKind::FINISH || kind == RequestKind::ABANDON;
}

} // namespace

void ViewCoordinator::Submit(const ViewRequest &request, bool is_remote) {
    const std::scoped_lock lock(mutex);
    if (answers.contains(request.token) || views.catalog->version < request.catalog_version ||
        (!request.pool.empty() && !services.cluster.HoldsPool(request.pool))) {
        return;
    }
    const ParkedRequest parked{request, is_remote, ++last_ticket};
    auto *view = views.Find(request.view_id);
    if (!view) {
        AnswerForMissingView(parked);
        return;
    }
    TakeOrRelease(*view);
    if (!request.pool.empty() && !view->is_held) {
        // It has moved to another pool, where the asker will look next.
        return;
    }
    const auto is_same = [&](const ParkedRequest &other) { return other.request.token == request.token; };
    const auto &state = view->report.state;
    if (std::ranges::any_of(view->requests, is_same)) {
        // Asking again notices a pool that has since been held at 0.
    } else if (state && std::ranges::count(state->requests, request.token) != 0) {
        Answer(parked, {.written_rows = state->written_rows});
    } else if (request.kind == RequestKind::CANCEL) {
        view->triggers.queued = false;
        if (view->attempt && view->attempt->purpose == Attempt::Purpose::REFRESH) {
            StopTask(*view, Attempt::Stop::CANCELLED);
        } else if (view->backoff_until && state) {
            view->backoff_until.reset();
            view->triggers = {};
            GiveUpTurn(*view);
        }
        Answer(parked, {});
    } else if (request.kind == RequestKind::QUEUE) {
        view->triggers.queued = true;
        view->EndBackoff();
        Answer(parked, {});
    } else {
        view->requests.push_back(parked);
        if (request.kind != RequestKind::WAIT) {
            view->EndBackoff();
        }
        if (request.kind == RequestKind::ABANDON && view->definition->phase != ViewPhase::READY) {
            Abandon(*view, "cancelled");
        }
    }
    Evaluate(*view);
}

std::optional<ViewAnswer> ViewCoordinator::AwaitAnswer(const std::string &token, Duration patience,
                                                       const std::stop_token &stop) {
    std::unique_lock lock(mutex);
    const bool is_answered = answered.wait_for(lock, stop, patience, [&] { return answers.contains(token); });
    return is_answered ? std::optional(answers.at(token)) : std::nullopt;
}

void ViewCoordinator::Forget(const ViewRequest &request) {
    const std::scoped_lock lock(mutex);
    answers.erase(request.token);
    auto *view = views.Find(request.view_id);
    if (!view) {
        return;
    }
    std::erase_if(view->requests, [&](const ParkedRequest &parked) { return parked.request.token == request.token; });
    if (request.kind == RequestKind::REFRESH && view->attempt && view->attempt->purpose == Attempt::Purpose::REFRESH &&
        !view->IsRequested()) {
        const auto &attempt = *view->attempt;
        const auto now = services.clock.Now();
        const bool is_wanted = view->IsRunning() ? attempt.is_background
                                                 : view->triggers.commit ||
                                                       (view->report.state && NextTurn(views, *view, now).HasCome(now));
        if (!is_wanted) {
            StopTask(*view, Attempt::Stop::WITHDRAWN);
        }
    }
}

double ViewCoordinator::Progress(int64_t view_id) {
    const std::scoped_lock lock(mutex);
    const auto *view = views.Find(view_id);
    return view && view->IsRunning() ? view->attempt->job.progress.Fraction() : -1;
}

std::shared_ptr<const ViewDefinition> ViewCoordinator::DefinitionOf(int64_t view_id) {
    const std::scoped_lock lock(mutex);
    const auto *view = views.Find(view_id);
    return view ? view->definition : nullptr;
}

void ViewCoordinator::Answer(const ParkedRequest &parked, const ViewAnswer &answer) {
    const auto &token = parked.request.token;
    answers[token] = answer;
    answered.notify_all();
    if (parked.is_remote) {
        services.cluster.Report(ANSWER_TOPIC, token, answer);
        answer_timers[token] = services.scheduler.After(ANSWER_LIFETIME, [this, token] {
            const std::scoped_lock lock(mutex);
            services.cluster.Withdraw(ANSWER_TOPIC, token);
            answers.erase(token);
            answer_timers.erase(token);
        });
        services.scheduler.Housekeep("answer", [this](const std::stop_token &stop) {
            // The view's own report must not lag behind the answer, and is made before the lock is released.
            std::unique_lock lock(mutex);
            lock.unlock();
            services.cluster.Flush(stop);
        });
    }
}

void ViewCoordinator::AnswerIf(TrackedView &view, const std::function<bool(const ParkedRequest &)> &selects,
                               const ViewAnswer &answer) {
    std::erase_if(view.requests, [&](const ParkedRequest &parked) {
        const bool is_selected = selects(parked);
        if (is_selected) {
            Answer(parked, answer);
        }
        return is_selected;
    });
}

void ViewCoordinator::AnswerAll(TrackedView &view, RequestKind kind, const std::string &error) {
    if (!view.requests.empty()) {
        AnswerIf(view, [&](const ParkedRequest &parked) { return parked.request.kind == kind; }, {error});
    }
}

void ViewCoordinator::AnswerForMissingView(const ParkedRequest &parked) {
    const auto &request = parked.request;
    if (IsAboutChange(request.kind)) {
        Answer(parked, {WhyAbandoned(request.view_id)});
    } else {
        Answer(parked, {request.kind == RequestKind::WAIT ? "" : "it has been dropped or replaced"});
    }
}

void ViewCoordinator::Abandon(TrackedView &view, std::string reason) {
    if (!view.abandon_reason.empty()) {
        return;
    }
    view.abandon_reason = std::move(reason);
    abandoned.emplace_back(view.definition->id, view.abandon_reason);
    if (abandoned.size() > MAX_ABANDONED) {
        abandoned.pop_front();
    }
    StopTask(view, Attempt::Stop::WITHDRAWN);
}

std::string ViewCoordinator::WhyAbandoned(int64_t view_id) const {
    const auto found = std::ranges::find_if(abandoned, [&](const auto &entry) { return entry.first == view_id; });
    return found == abandoned.end() ? "" : found->second;
}

} // namespace stoker
