#include "executor/views/control/requests.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/views/control/answers.hpp"
#include "executor/views/control/attempts.hpp"
#include "executor/views/control/evaluation.hpp"
#include "executor/views/control/refresh_policy.hpp"

#include <algorithm>

namespace stoker {
namespace {

void Cancel(Transition &step, TrackedView &view) {
    view.triggers.queued = false;
    if (view.IsRefreshing()) {
        StopAttempt(step, view, Attempt::Stop::CANCELLED);
    } else if (view.backoff_until && view.report.state) {
        view.backoff_until.reset();
        view.triggers = {};
        GiveUpTurn(step, view);
    }
}

void Take(Transition &step, TrackedView &view, const ParkedRequest &parked) {
    switch (parked.request.kind) {
    case RequestKind::CANCEL:
        Cancel(step, view);
        Answer(step, parked, {});
        return;
    case RequestKind::QUEUE:
        view.triggers.queued = true;
        view.EndBackoff();
        Answer(step, parked, {});
        return;
    case RequestKind::WAIT:
        // Freshness is judged from what the rows were made of, and not only from the news that has come.
        // A failing view is known not to be fresh, unless its next try is under way.
        if (view.report.exception.empty() || view.attempt) {
            view.Doubt(InspectionKind::FRESHNESS);
        }
        break;
    case RequestKind::ABANDON:
        if (view.definition->phase != ViewPhase::READY) {
            Abandon(step, view, "cancelled");
        }
        [[fallthrough]];
    case RequestKind::REFRESH:
    case RequestKind::FINISH:
        view.EndBackoff();
        break;
    }
    view.requests.push_back(parked);
}

} // namespace

void TakeRequest(Transition &step, const event::Requested &requested) {
    const auto &request = requested.request;
    if (step.views.catalog->version < request.catalog_version ||
        (!request.pool.empty() && !step.moment.holds_pool(request.pool))) {
        return;
    }
    const ParkedRequest parked{request, requested.is_remote, step.views.NextTicket()};
    auto *view = step.views.Find(request.view_id);
    if (!view) {
        AnswerForMissingView(step, parked);
        return;
    }
    FollowLease(step, *view);
    if (!request.pool.empty() && !view->is_ours) {
        // It has moved to another pool, where the asker will look next.
        return;
    }
    const auto is_same = [&](const ParkedRequest &other) { return other.request.token == request.token; };
    const auto &state = view->report.state;
    if (std::ranges::any_of(view->requests, is_same)) {
        // Asking again notices a pool that has since been held at 0.
    } else if (state && std::ranges::count(state->requests, request.token) != 0) {
        Answer(step, parked, AnswerOf(*state, false));
    } else {
        Take(step, *view, parked);
    }
    if (request.kind == RequestKind::CANCEL) {
        // Descendants may have been waiting for the refresh that it has now given up.
        EvaluateWithChildren(step, *view);
    } else {
        Evaluate(step, *view);
    }
}

void WithdrawRequest(Transition &step, const ViewRequest &request) {
    auto *view = step.views.Find(request.view_id);
    if (!view) {
        return;
    }
    const auto withdrawn = std::erase_if(
        view->requests, [&](const ParkedRequest &parked) { return parked.request.token == request.token; });
    if (withdrawn == 0 || request.kind != RequestKind::REFRESH || !view->IsRefreshing() || view->IsRequested()) {
        return;
    }
    const auto now = step.moment.now;
    const bool is_wanted = view->IsRunning() ? view->attempt->is_background
                                             : view->triggers.check || (view->report.state &&
                                                                        NextTurn(step.views, *view, now).HasCome(now));
    if (!is_wanted) {
        StopAttempt(step, *view, Attempt::Stop::WITHDRAWN);
    }
}

} // namespace stoker
