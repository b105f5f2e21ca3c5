#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_error.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/store.hpp"
#include "executor/views/ddl/view_changes.hpp"
#include "executor/views/plan/view_query.hpp"
#include "executor/views/refresh/run_state_table.hpp"
#include "executor/views/view_coordinator.hpp"
#include "executor/views/view_statements.hpp"

namespace stoker {

namespace {

//! Between tries at a store or a run state that cannot be reached.
constexpr std::chrono::seconds OUTAGE_BACKOFF{2};

const char *KindOf(ViewPhase phase) {
    switch (phase) {
    case ViewPhase::CREATING:
        return "create";
    case ViewPhase::READY:
        return "refresh";
    case ViewPhase::RENAMING:
        return "rename";
    case ViewPhase::DROPPING:
        return "drop";
    }
    return "";
}

bool IsServedBy(const ParkedRequest &parked, const Attempt &attempt) {
    const auto kind = parked.request.kind;
    return (kind == RequestKind::REFRESH || kind == RequestKind::WAIT) &&
           (attempt.started == 0 || parked.ticket < attempt.started);
}

//! All of one database. A view whose state is missing gets one that fails its next refresh with the reason.
std::vector<RunState> ReadStates(const ViewServices &services, const Views &views, const std::stop_token &stop) {
    const auto storage = services.databases.Locate(views.front()->Storage());
    if (!storage) {
        throw SqlError("database {} is not attached", views.front()->Storage().database);
    }
    auto connection = services.connections.Open(stop);
    const auto stored = RunStateTable(connection, *storage).Read(views);
    std::vector<RunState> states;
    Views built;
    for (size_t i = 0; i < views.size(); i++) {
        const bool is_own = stored[i] && stored[i]->view_id == views[i]->id;
        states.push_back(is_own ? *stored[i] : RunState{.view_id = views[i]->id});
        if (is_own) {
            built.push_back(views[i]);
        }
    }
    // A crash can come between a DROP TABLE and the forgetting of its view.
    DropIfGone(services, built, stop);
    return states;
}

void CatchUpWithStore(const ViewServices &services, const std::stop_token &stop) {
    try {
        if (services.cluster.IsShared()) {
            services.store.Reload(stop);
        }
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the store's own poll reports an outage.
    }
}

} // namespace

void ViewCoordinator::StartTask(TrackedView &view, Attempt::Purpose purpose, bool inherits_place) {
    const auto &definition = *view.definition;
    const auto attempt = view.attempt = std::make_shared<Attempt>();
    attempt->purpose = purpose;
    attempt->definition = view.definition;
    const bool writes_rows =
        purpose == Attempt::Purpose::REFRESH ||
        (purpose == Attempt::Purpose::CHANGE && definition.phase == ViewPhase::CREATING && !definition.start_empty);
    if (writes_rows) {
        attempt->handle =
            services.scheduler.Submit({definition.pool, KindOf(definition.phase), definition.table.Display(),
                                       definition.slots, definition.priority, inherits_place,
                                       [this, attempt](const std::stop_token &stop) { return RunTask(*attempt, stop); },
                                       [this, attempt](const TaskRecord &record) { EndTask(*attempt, record); }});
        return;
    }
    // Housekeeping has no callback for its end, so it is never cancelled in the queue.
    services.scheduler.Housekeep(KindOf(definition.phase), [this, attempt](const std::stop_token &stop) {
        TaskRecord record;
        try {
            RunTask(*attempt, stop);
        } catch (const std::exception &error) {
            record = {.outcome = TaskOutcome::FAILED, .error = error.what()};
        }
        EndTask(*attempt, record);
    });
}

void ViewCoordinator::StopTask(TrackedView &view, Attempt::Stop stop) {
    if (view.attempt && view.attempt->stop == Attempt::Stop::NONE) {
        view.attempt->stop = stop;
        view.attempt->handle.Cancel();
    }
}

bool ViewCoordinator::BeginTask(Attempt &attempt) {
    const std::scoped_lock lock(mutex);
    auto *view = views.Find(attempt.definition->id);
    if (!view || view->attempt.get() != &attempt || attempt.stop != Attempt::Stop::NONE ||
        !view->definition->IsAtSameStep(*attempt.definition)) {
        return false;
    }
    const auto now = services.clock.Now();
    auto &job = attempt.job;
    job.view = view->definition;
    if (attempt.purpose != Attempt::Purpose::REFRESH) {
        job.state = FirstState(views, *job.view, now);
        attempt.is_awaited = view->IsAwaited();
    } else if (view->report.state) {
        // Whatever has asked by now is served by this one refresh.
        AlignSchedule(*view, now);
        const auto turn = NextTurn(views, *view, now);
        const bool takes_turn = turn.HasCome(now);
        attempt.is_background = takes_turn || view->triggers.commit || view->triggers.queued;
        if (!attempt.is_background && !view->IsRequested()) {
            return false;
        }
        job.state = takes_turn ? AfterTurn(views, *view, turn, now) : *view->report.state;
        job.serves_slot = takes_turn;
        job.only_if_changed = !takes_turn && !view->IsRequested();
        job.state.requests.clear();
        for (const auto &parked : view->requests) {
            if (parked.request.kind == RequestKind::REFRESH) {
                job.force = job.force || parked.request.force;
                job.state.requests.push_back(parked.request.token);
            }
        }
    } else {
        return false;
    }
    if (job.view->phase == ViewPhase::READY || job.view->phase == ViewPhase::CREATING) {
        attempt.triggers = std::exchange(view->triggers, {});
        job.local_sources = std::exchange(view->local_sources, LocalSources::UNCHANGED);
    }
    attempt.started = ++last_ticket;
    Evaluate(*view);
    return true;
}

TaskOutcome ViewCoordinator::RunTask(Attempt &attempt, const std::stop_token &stop) {
    if (attempt.definition->phase == ViewPhase::CREATING) {
        CatchUpWithParents(*attempt.definition, stop);
    }
    if (!BeginTask(attempt)) {
        return TaskOutcome::CANCELLED;
    }
    const auto &view = *attempt.job.view;
    try {
        if (attempt.purpose == Attempt::Purpose::REFRESH) {
            attempt.result = group_commit.Refresh(attempt.job, stop);
        } else if (attempt.purpose == Attempt::Purpose::CHANGE) {
            attempt.result = FinishChange(services, attempt.job, stop);
        } else {
            AbandonChange(services, view, attempt.is_awaited, stop);
        }
    } catch (const std::exception &error) {
        // A lake that has gone, or another process's rename or drop, must be known before the failure is counted.
        CatchUpWithStore(services, stop);
        SyncLakesOf({&view}, services, *this, stop);
        throw std::runtime_error(ErrorText(error));
    }
    if (attempt.result && attempt.result->outcome == RefreshOutcome::SKIPPED) {
        return TaskOutcome::SKIPPED;
    }
    // Its children must hear of this commit before its slot is given away.
    if (const std::string lake(LakeIdIn(view.Storage().database_id)); attempt.result && !lake.empty()) {
        services.feed.Sync(lake, stop);
    }
    return attempt.result && attempt.result->outcome == RefreshOutcome::OVERTAKEN ? TaskOutcome::SKIPPED
                                                                                  : TaskOutcome::SUCCESS;
}

void ViewCoordinator::EndTask(Attempt &attempt, const TaskRecord &record) {
    const std::scoped_lock lock(mutex);
    const auto &definition = *attempt.definition;
    const bool changed_rows = attempt.result ? attempt.result->outcome != RefreshOutcome::SKIPPED
                                             : attempt.started != 0 && definition.phase != ViewPhase::READY;
    if (changed_rows && LakeIdIn(definition.Storage().database_id).empty()) {
        NoteChange(definition.Storage().Key(), true);
        if (definition.previous) {
            NoteChange(definition.previous->Key(), true);
        }
    }
    auto *view = views.Find(definition.id);
    if (!view || view->attempt.get() != &attempt) {
        return;
    }
    view->attempt.reset();
    if (attempt.purpose != Attempt::Purpose::REFRESH) {
        EndChange(*view, attempt, record);
    } else if (view->is_held && view->report.state) {
        EndRefresh(*view, attempt, record);
    }
    EvaluateWithChildren(*view, true);
}

void ViewCoordinator::EndChange(TrackedView &view, const Attempt &attempt, const TaskRecord &record) {
    if (attempt.result && view.is_held) {
        if (attempt.result->outcome == RefreshOutcome::OVERTAKEN) {
            view.local_sources = LocalSources::UNKNOWN;
            AdoptState(view, attempt.result->state);
        } else {
            view.report = {.state = attempt.result->state};
            view.report.last_refresh_time =
                view.report.state->last_success_time ? std::optional(services.clock.Now()) : std::nullopt;
            view.fresh_ticket = attempt.started;
        }
    }
    if (!view.definition->IsAtSameStep(*attempt.definition) || record.outcome != TaskOutcome::FAILED) {
        return;
    }
    if (attempt.purpose == Attempt::Purpose::CHANGE) {
        Abandon(view, record.error);
        return;
    }
    view.report.exception = record.error;
    view.backoff_until = services.clock.Uptime() + OUTAGE_BACKOFF;
    AnswerAll(view, RequestKind::FINISH, view.abandon_reason);
    AnswerAll(view, RequestKind::ABANDON, view.abandon_reason);
}

void ViewCoordinator::EndRefresh(TrackedView &view, const Attempt &attempt, const TaskRecord &record) {
    if (attempt.result && attempt.result->outcome != RefreshOutcome::OVERTAKEN) {
        NoteSuccess(view, attempt);
        return;
    }
    if (attempt.started != 0) {
        view.triggers.commit = view.definition->on_commit && (view.triggers.commit || attempt.triggers.commit);
        view.triggers.queued = view.triggers.queued || attempt.triggers.queued;
        if (view.local_sources == LocalSources::UNCHANGED) {
            view.local_sources = attempt.job.local_sources;
        }
    }
    if (attempt.result) {
        AdoptState(view, attempt.result->state);
    } else if (attempt.stop == Attempt::Stop::CANCELLED) {
        NoteFailure(view, attempt, "cancelled");
    } else if (record.outcome == TaskOutcome::FAILED) {
        NoteFailure(view, attempt, record.error);
    }
}

void ViewCoordinator::NoteSuccess(TrackedView &view, const Attempt &attempt) {
    auto &report = view.report;
    const auto &state = report.state.emplace(attempt.result->state);
    const bool skipped = attempt.result->outcome == RefreshOutcome::SKIPPED;
    report.exception.clear();
    report.retry = view.round_failures = 0;
    report.skips += skipped ? 1 : 0;
    report.last_refresh_time = services.clock.Now();
    report.due_since.reset();
    view.fresh_ticket = attempt.started;
    view.parents_ready_at.reset();
    const auto duration = std::chrono::duration_cast<std::chrono::milliseconds>(state.last_success_duration);
    AnswerIf(view, [&](const ParkedRequest &parked) { return IsServedBy(parked, attempt); },
             {"", skipped, skipped ? 0 : state.written_rows, duration.count()});
}

void ViewCoordinator::NoteFailure(TrackedView &view, const Attempt &attempt, const std::string &error) {
    const auto &definition = *view.definition;
    const bool is_cancelled = attempt.stop == Attempt::Stop::CANCELLED;
    AnswerIf(view, [&](const ParkedRequest &parked) { return is_cancelled || IsServedBy(parked, attempt); }, {error});
    // Work on a database that has gone away spends no retries.
    if (!is_cancelled && FindDatabaseHold(definition)) {
        return;
    }
    auto &report = view.report;
    report.exception = error;
    report.retry++;
    report.failures++;
    report.last_refresh_time = services.clock.Now();
    const auto back_off = [&](Duration pause) {
        if (!attempt.is_outdated) {
            view.backoff_until = services.clock.Uptime() + pause;
        }
    };
    if (is_cancelled) {
        view.triggers = {};
        GiveUpTurn(view);
    } else if (attempt.started != 0 && !attempt.is_background) {
        return;
    } else if (definition.retry.AllowsRetryAfter(++view.round_failures)) {
        back_off(definition.retry.BackoffAfter(view.round_failures));
    } else if (definition.schedule) {
        view.triggers.queued = false;
        GiveUpTurn(view);
    } else {
        // It has no next slot to wait for, and must not stay stale once the cause has passed.
        view.triggers.queued = false;
        view.round_failures = 0;
        back_off(definition.retry.max_backoff);
    }
}

void ViewCoordinator::GiveUpTurn(TrackedView &view) {
    const auto now = services.clock.Now();
    if (const auto turn = NextTurn(views, view, now); turn.HasCome(now)) {
        view.report.state = AfterTurn(views, view, turn, now);
    }
    view.round_failures = 0;
}

//! A state that was read from its table, and not written here.
void ViewCoordinator::AdoptState(TrackedView &view, RunState state) {
    const auto duration = std::chrono::duration_cast<std::chrono::milliseconds>(state.last_success_duration);
    AnswerIf(view,
             [&](const ParkedRequest &parked) { return std::ranges::count(state.requests, parked.request.token) != 0; },
             {"", false, state.written_rows, duration.count()});
    view.report.state = std::move(state);
    view.report.exception.clear();
    view.triggers.commit = view.definition->on_commit;
}

void ViewCoordinator::RequestState(const ViewDefinition &view) {
    const auto &database_id = view.Storage().database_id;
    const auto [wanted, is_first] = unread_states.try_emplace(database_id);
    wanted->second.insert(view.id);
    if (is_first) {
        services.scheduler.Housekeep(
            "read run states", [this, database_id](const std::stop_token &stop) { LoadStates(database_id, stop); });
    }
}

void ViewCoordinator::LoadStates(const std::string &database_id, const std::stop_token &stop) {
    std::unique_lock lock(mutex);
    auto &wanted = unread_states.at(database_id);
    while (!wanted.empty() && !stop.stop_requested()) {
        // A lake has a table for each view, so nothing is saved by reading many at once.
        const auto catalog = views.catalog;
        Views batch;
        while (!wanted.empty() && (batch.empty() || LakeIdIn(database_id).empty())) {
            const auto *view = views.Find(wanted.extract(wanted.begin()).value());
            if (view && view->is_held && !view->report.state && view->definition->phase == ViewPhase::READY) {
                batch.push_back(view->definition.get());
            }
        }
        lock.unlock();
        std::vector<RunState> states;
        std::string failure;
        try {
            states = batch.empty() ? states : ReadStates(services, batch, stop);
        } catch (const std::exception &error) {
            failure = ErrorText(error);
        }
        lock.lock();

        std::vector<TrackedView *> read;
        for (size_t i = 0; i < batch.size(); i++) {
            auto *view = views.Find(batch[i]->id);
            // Under another name it has not been read, and is wanted again.
            if (!view || !view->is_held || view->report.state || view->definition->table != batch[i]->table) {
                continue;
            }
            if (states.empty()) {
                view->report.exception = failure;
                view->backoff_until = services.clock.Uptime() + OUTAGE_BACKOFF;
            } else {
                AdoptState(*view, std::move(states[i]));
            }
            read.push_back(view);
        }
        std::ranges::for_each(read, [&](TrackedView *view) { EvaluateWithChildren(*view); });
    }
    unread_states.erase(database_id);
    states_read.notify_all();
}

} // namespace stoker
