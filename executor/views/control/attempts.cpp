#include "executor/views/control/attempts.hpp"

#include "catalog/views/view_graph.hpp"
#include "executor/views/control/answers.hpp"
#include "executor/views/control/blockage.hpp"
#include "executor/views/control/refresh_policy.hpp"

#include <algorithm>

namespace stoker {
namespace {

constexpr size_t MAX_ABANDONED = 1000;
//! Another process's clean-up may have listed the new files as orphans before the commit, and remove them after it.
constexpr std::chrono::seconds FILE_CHECK_DELAY{5};

bool IsServedBy(const ParkedRequest &parked, const Attempt &attempt) {
    const auto kind = parked.request.kind;
    return (kind == RequestKind::REFRESH || kind == RequestKind::WAIT) &&
           (attempt.stage == Attempt::Stage::QUEUED || parked.ticket < attempt.started);
}

//! Whatever has asked by now is served by this one refresh.
std::optional<RefreshOrder> OrderRefresh(Transition &step, TrackedView &view) {
    const auto now = step.moment.now;
    AlignSchedule(view, now);
    const auto turn = NextTurn(step.views, view, now);
    const bool takes_turn = turn.HasCome(now);
    view.attempt->is_background = takes_turn || view.triggers.check || view.triggers.queued;
    if (!view.attempt->is_background && !view.IsRequested()) {
        return std::nullopt;
    }
    RefreshOrder order{view.definition,
                       takes_turn ? AfterTurn(step.views, view, turn, now) : *view.report.state,
                       {.only_if_changed = !takes_turn && !view.IsRequested(), .saw_commit = view.triggers.saw_commit},
                       takes_turn,
                       !ChildrenOf(*step.views.catalog, *view.definition).empty(),
                       ParentsAheadSince(step.views, view)};
    MarkParentRuns(step.views, *view.definition, order.state);
    order.state.requests.clear();
    for (const auto &parked : view.requests) {
        if (parked.request.kind == RequestKind::REFRESH) {
            order.cause.force = order.cause.force || parked.request.force;
            order.state.requests.push_back(parked.request.token);
        }
    }
    return order;
}

void PlanFileCheck(Transition &step, TrackedView &view) {
    if (view.definition->Storage().IsInLake() && !view.definition->append) {
        view.check_files_at = step.moment.uptime + FILE_CHECK_DELAY;
    }
}

void NoteSuccess(Transition &step, TrackedView &view, const Attempt &attempt, const RefreshResult &result) {
    auto &report = view.report;
    const bool skipped = result.outcome == RefreshOutcome::SKIPPED;
    report.state = result.state;
    report.exception.clear();
    report.retry = view.round_failures = 0;
    report.skips += skipped ? 1 : 0;
    report.last_refresh_time = step.moment.now;
    report.due_since.reset();
    view.fresh_ticket = attempt.started;
    view.parents_ready_at.reset();
    if (!skipped) {
        PlanFileCheck(step, view);
    }
    AnswerIf(
        step, view, [&](const ParkedRequest &parked) { return IsServedBy(parked, attempt); },
        AnswerOf(result.state, skipped));
}

void NoteFailure(Transition &step, TrackedView &view, const Attempt &attempt, const std::string &error) {
    const auto &definition = *view.definition;
    const bool is_cancelled = attempt.stop == Attempt::Stop::CANCELLED;
    AnswerIf(step, view, [&](const ParkedRequest &parked) { return is_cancelled || IsServedBy(parked, attempt); },
             {error});
    // Work on a database that has gone away spends no retries.
    if (!is_cancelled && FindDatabaseBlockage(step.views.databases, definition)) {
        return;
    }
    auto &report = view.report;
    report.exception = error;
    report.retry++;
    report.failures++;
    report.last_refresh_time = step.moment.now;
    const auto back_off = [&](Duration pause) {
        if (!attempt.is_outdated) {
            view.backoff_until = step.moment.uptime + pause;
        }
    };
    if (is_cancelled) {
        view.triggers = {};
        view.doubt = InspectionKind::NONE;
        GiveUpTurn(step, view);
    } else if (attempt.stage == Attempt::Stage::RUNNING && !attempt.is_background) {
        return;
    } else if (definition.retry.AllowsRetryAfter(++view.round_failures)) {
        back_off(definition.retry.BackoffAfter(view.round_failures));
    } else if (definition.schedule) {
        view.triggers = {};
        GiveUpTurn(step, view);
    } else {
        // It has no next slot to wait for, and must not stay stale once the cause has passed.
        view.triggers.queued = false;
        view.round_failures = 0;
        back_off(definition.retry.max_backoff);
    }
}

void EndRefresh(Transition &step, TrackedView &view, const Attempt &attempt, const event::TaskEnded &ended) {
    const bool has_state = view.report.state.has_value();
    const bool has_succeeded = ended.result && ended.result->outcome != RefreshOutcome::OVERTAKEN;
    if (has_state && has_succeeded) {
        NoteSuccess(step, view, attempt, *ended.result);
        return;
    }
    // What asked for it is still owed.
    view.triggers.check = view.triggers.check || (attempt.triggers.check && view.FollowsCommits());
    view.triggers.is_check_due = view.triggers.is_check_due || attempt.triggers.is_check_due;
    if (attempt.triggers.check) {
        view.triggers.since = attempt.triggers.since;
    }
    view.triggers.saw_commit = view.triggers.saw_commit || attempt.triggers.saw_commit;
    view.triggers.queued = view.triggers.queued || (attempt.triggers.queued && !has_succeeded);
    if (!has_state) {
        return;
    }
    if (ended.result) {
        AdoptState(step, view, ended.result->state);
    } else if (attempt.stop == Attempt::Stop::CANCELLED) {
        NoteFailure(step, view, attempt, "cancelled");
    } else if (ended.error) {
        NoteFailure(step, view, attempt, *ended.error);
    }
}

void EndChange(Transition &step, TrackedView &view, const Attempt &attempt, const event::TaskEnded &ended) {
    if (ended.result && view.is_ours) {
        if (ended.result->outcome == RefreshOutcome::OVERTAKEN) {
            AdoptState(step, view, ended.result->state);
        } else {
            view.report = {.state = ended.result->state};
            view.report.last_refresh_time =
                view.report.state->last_success_time ? std::optional(step.moment.now) : std::nullopt;
            view.fresh_ticket = attempt.started;
            PlanFileCheck(step, view);
        }
    }
    if (!view.definition->IsAtSameStep(*attempt.definition) || !ended.error) {
        return;
    }
    if (attempt.purpose == TaskPurpose::CHANGE) {
        Abandon(step, view, *ended.error);
        return;
    }
    view.report.exception = *ended.error;
    view.backoff_until = step.moment.uptime + OUTAGE_BACKOFF;
    AnswerAll(step, view, RequestKind::FINISH, view.abandon_reason);
    AnswerAll(step, view, RequestKind::ABANDON, view.abandon_reason);
}

} // namespace

void QueueAttempt(Transition &step, TrackedView &view, TaskPurpose purpose, bool inherits_place) {
    view.attempt = {step.views.NextTicket(), purpose, view.definition};
    const bool writes_rows =
        purpose == TaskPurpose::REFRESH || (purpose == TaskPurpose::CHANGE && view.definition->IsFilling());
    step.effects.emplace_back(effect::QueueTask{view.attempt->task, view.definition, writes_rows, inherits_place});
}

void StopAttempt(Transition &step, TrackedView &view, Attempt::Stop stop) {
    if (view.attempt && view.attempt->stop == Attempt::Stop::NONE) {
        view.attempt->stop = stop;
        step.effects.emplace_back(effect::StopTask{view.attempt->task});
    }
}

void BeginAttempt(Transition &step, TrackedView &view) {
    auto &attempt = *view.attempt;
    if (attempt.stop != Attempt::Stop::NONE || !view.definition->IsAtSameStep(*attempt.definition)) {
        return;
    }
    std::optional<RefreshOrder> order;
    if (attempt.purpose != TaskPurpose::REFRESH) {
        order = {view.definition, FirstState(step.views, *view.definition, step.moment.now)};
    } else if (view.report.state && !FindDatabaseBlockage(step.views.databases, *view.definition)) {
        // A database may have left while it was queued.
        order = OrderRefresh(step, view);
    }
    if (!order) {
        return;
    }
    if (view.definition->phase == ViewPhase::READY || view.definition->phase == ViewPhase::CREATING) {
        attempt.triggers = std::exchange(view.triggers, {});
        // It looks at all that an inspection would.
        view.doubt = InspectionKind::NONE;
        view.inspection = 0;
    }
    attempt.stage = Attempt::Stage::RUNNING;
    attempt.started = step.views.NextTicket();
    step.effects.emplace_back(effect::RunTask{attempt.task, attempt.purpose, *std::move(order), view.IsAwaited()});
}

void EndAttempt(Transition &step, TrackedView &view, const event::TaskEnded &ended) {
    const auto attempt = *std::exchange(view.attempt, std::nullopt);
    if (attempt.purpose != TaskPurpose::REFRESH) {
        EndChange(step, view, attempt, ended);
    } else if (view.is_ours) {
        EndRefresh(step, view, attempt, ended);
        // It cleared the doubts as it began, and has not settled them.
        if (!ended.result && !ended.error && attempt.stop != Attempt::Stop::CANCELLED) {
            view.Doubt(InspectionKind::FRESHNESS);
        }
    }
}

void Abandon(Transition &step, TrackedView &view, std::string reason) {
    if (!view.abandon_reason.empty()) {
        return;
    }
    view.abandon_reason = std::move(reason);
    auto &abandoned = step.views.abandoned;
    abandoned.emplace_back(view.definition->id, view.abandon_reason);
    if (abandoned.size() > MAX_ABANDONED) {
        abandoned.pop_front();
    }
    StopAttempt(step, view, Attempt::Stop::WITHDRAWN);
}

void GiveUpTurn(Transition &step, TrackedView &view) {
    const auto now = step.moment.now;
    if (const auto turn = NextTurn(step.views, view, now); turn.HasCome(now)) {
        view.report.state = AfterTurn(step.views, view, turn, now);
    }
    view.round_failures = 0;
}

void AdoptState(Transition &step, TrackedView &view, RunState state) {
    AnswerIf(
        step, view,
        [&](const ParkedRequest &parked) { return std::ranges::count(state.requests, parked.request.token) != 0; },
        AnswerOf(state, false));
    view.report.state = std::move(state);
    view.report.exception.clear();
    view.triggers.check = view.FollowsCommits();
    view.triggers.since.reset();
}

} // namespace stoker
