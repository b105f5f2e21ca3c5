#include "executor/views/control/evaluation.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "executor/views/control/answers.hpp"
#include "executor/views/control/attempts.hpp"
#include "executor/views/control/blockage.hpp"
#include "executor/views/control/refresh_policy.hpp"
#include "executor/views/control/target_lag.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

constexpr std::chrono::seconds PROGRESS_REPORT_INTERVAL{1};

bool IsQueuedAlike(const ViewDefinition &left, const ViewDefinition &right) {
    return std::tie(left.pool, left.slots, left.priority) == std::tie(right.pool, right.slots, right.priority);
}

//! One evaluation of one view that this process works on.
class Evaluation {
public:
    Evaluation(Transition &step, TrackedView &view, bool inherits_place)
        : step(step), view(view), definition(*view.definition), now(step.moment.now), inherits_place(inherits_place) {}

    void Run() {
        const auto blockage = definition.phase == ViewPhase::READY ? OfRefresh() : OfChange();
        view.report.activity = blockage.activity;
        view.report.waiting_for = blockage.reason;
        view.report.is_stuck = blockage.is_lasting;
        if (blockage.is_lasting) {
            AnswerAll(step, view, RequestKind::REFRESH, blockage.reason);
            AnswerAll(step, view, RequestKind::WAIT, blockage.reason);
        }
        if (view.IsRunning() && step.moment.is_shared) {
            timer.when = Duration(PROGRESS_REPORT_INTERVAL);
        }
        step.effects.emplace_back(timer);
    }

private:
    Blockage OfChange() {
        auto blockage = FindDatabaseBlockage(step.views.databases, definition);
        if (definition.IsFilling() && !blockage && !view.IsRunning()) {
            if (const auto reason = step.moment.pool_blockage(definition.pool)) {
                blockage = {ViewActivity::QUEUED, *reason, true};
            }
        }
        if (blockage && view.IsAwaited() && !view.IsRunning()) {
            Abandon(step, view, blockage->reason);
        }
        if (view.attempt) {
            return {view.IsRunning() ? ViewActivity::RUNNING : ViewActivity::QUEUED};
        }
        if (blockage && blockage->activity == ViewActivity::WAITING_FOR_DATABASE && !view.IsAwaited()) {
            return *blockage;
        }
        if (IsBackingOff()) {
            return {};
        }
        QueueAttempt(step, view, view.abandon_reason.empty() ? TaskPurpose::CHANGE : TaskPurpose::ABANDON);
        return {ViewActivity::QUEUED};
    }

    Blockage OfRefresh() {
        if (view.attempt) {
            return OfAttempt();
        }
        if (!view.report.state) {
            return OfUnreadState();
        }
        AlignSchedule(view, now);
        const auto turn = NextTurn(step.views, view, now);
        const auto check_time = PutCheckOff();
        const bool is_due = turn.HasCome(now) || view.OwesCheck() || view.IsRequested();
        NoteTimes(turn, check_time, is_due);

        const auto outage = FindDatabaseBlockage(step.views.databases, definition);
        std::optional<Blockage> blockage;
        if (definition.switch_state != ViewSwitch::STARTED) {
            blockage = {ViewActivity::DISABLED, "it is stopped. Run SYSTEM START VIEW", is_due};
        } else if (outage) {
            blockage = outage;
            blockage->is_lasting = is_due || definition.on_commit;
        } else if (turn.is_missing && !view.IsRequested()) {
            blockage = {ViewActivity::MISSING_DEPENDENCIES,
                        fmt::format("it depends on {}, which is no materialized view", turn.awaited->Display()), true};
        } else if (is_due) {
            return OfDueRefresh(turn);
        } else if (turn.awaited && (!turn.time || *turn.time <= now)) {
            blockage = {ViewActivity::WAITING_FOR_DEPENDENCIES,
                        fmt::format("{} must refresh first", turn.awaited->Display())};
        }
        if ((!blockage || !blockage->is_lasting) && (outage || !IsInDoubt())) {
            AnswerAll(step, view, RequestKind::WAIT, view.report.exception);
        }
        return blockage.value_or(Blockage());
    }

    //! Gives the time until which a check that has been asked for can wait, if it can.
    std::optional<TimePoint> PutCheckOff() {
        if (!view.triggers.check || view.OwesCheck()) {
            return std::nullopt;
        }
        const auto start = view.is_paced ? LatestStart(step.views, view) : now;
        view.triggers.is_check_due = start <= now || view.HasRequest(RequestKind::WAIT);
        return view.triggers.is_check_due ? std::nullopt : std::optional(start);
    }

    void NoteTimes(const DueRefresh &turn, std::optional<TimePoint> check_time, bool is_due) {
        auto &report = view.report;
        report.next_refresh_time = Earlier(definition.schedule ? turn.time : std::nullopt, check_time);
        if (is_due && !report.due_since) {
            report.due_since = turn.HasCome(now) ? *turn.time : now;
        } else if (!is_due && report.exception.empty()) {
            report.due_since.reset();
        }
        if (const auto next = Earlier(turn.time > now ? turn.time : std::nullopt, check_time)) {
            timer.when = *next;
        }
    }

    Blockage OfUnreadState() {
        if (const auto blockage = FindDatabaseBlockage(step.views.databases, definition.Storage(), false)) {
            return *blockage;
        }
        if (IsBackingOff()) {
            return {ViewActivity::WAITING_FOR_DATABASE, view.report.exception, true};
        }
        if (view.inspection == 0) {
            Inspect(InspectionKind::STATE);
        }
        return {ViewActivity::SCHEDULED, "its run state is being read"};
    }

    Blockage OfAttempt() {
        const bool is_outdated = !view.IsRunning() && (definition.switch_state == ViewSwitch::PAUSED ||
                                                       !IsQueuedAlike(definition, *view.attempt->definition));
        if (view.IsRefreshing() && (definition.switch_state == ViewSwitch::STOPPED || is_outdated)) {
            StopAttempt(step, view, Attempt::Stop::WITHDRAWN);
        }
        if (view.IsRunning()) {
            return {ViewActivity::RUNNING};
        }
        const auto reason = step.moment.pool_blockage(definition.pool);
        return {ViewActivity::QUEUED, reason.value_or(""), reason.has_value()};
    }

    Blockage OfDueRefresh(const DueRefresh &turn) {
        if (IsBackingOff()) {
            view.report.next_refresh_time = now + (*view.backoff_until - step.moment.uptime);
            AnswerAll(step, view, RequestKind::WAIT, view.report.exception);
            return {};
        }
        if (view.due_ticket <= view.fresh_ticket) {
            view.due_ticket = step.views.NextTicket();
        }
        const auto horizon = turn.HasCome(now) ? std::max(now, turn.slot.value_or(now)) : now;
        if (auto *blocker = view.IsRequested() ? nullptr : FindBlocker(step.views, view, horizon, turn.HasCome(now))) {
            blocker->blocked.insert(definition.id);
            return BlockageByParent(*blocker);
        }
        QueueAttempt(step, view, TaskPurpose::REFRESH, inherits_place);
        return OfAttempt();
    }

    //! Whether an inspection must end before the view can be called fresh. It starts one if need be.
    bool IsInDoubt() {
        if (view.check_files_at && *view.check_files_at <= step.moment.uptime) {
            view.check_files_at.reset();
            view.Doubt(InspectionKind::FILES);
        }
        if (view.doubt != InspectionKind::NONE && view.inspection == 0) {
            Inspect(std::exchange(view.doubt, InspectionKind::NONE));
        }
        return view.inspection != 0;
    }

    void Inspect(InspectionKind kind) {
        view.inspection = step.views.NextTicket();
        step.effects.emplace_back(
            effect::Inspect{view.definition, view.inspection, kind, view.report.state.value_or(RunState())});
    }

    bool IsBackingOff() {
        if (view.backoff_until && *view.backoff_until > step.moment.uptime) {
            timer.when = *view.backoff_until - step.moment.uptime;
            return true;
        }
        view.backoff_until.reset();
        return false;
    }

    Transition &step;
    TrackedView &view;
    const ViewDefinition &definition;
    const TimePoint now;
    const bool inherits_place;
    effect::SetTimer timer{definition.id};
};

} // namespace

void Evaluate(Transition &step, TrackedView &view, bool inherits_place) {
    FollowLease(step, view);
    const bool is_ready = view.definition->phase == ViewPhase::READY;
    // A change that makes its view READY has yet to end.
    if (view.attempt && !view.definition->IsAtSameStep(*view.attempt->definition) &&
        (!is_ready || view.IsRefreshing())) {
        StopAttempt(step, view, Attempt::Stop::WITHDRAWN);
    }
    if (is_ready && (!view.attempt || view.IsRefreshing()) && view.IsAwaited()) {
        const auto reason = WhyAbandoned(step.views, view.definition->id);
        AnswerAll(step, view, RequestKind::FINISH, reason);
        AnswerAll(step, view, RequestKind::ABANDON, reason);
    }
    if (view.is_ours || (!is_ready && view.IsAwaited())) {
        Evaluation(step, view, inherits_place).Run();
        Publish(step, view);
    }
}

void EvaluateWithChildren(Transition &step, TrackedView &view, bool inherits_place) {
    auto waiting = std::exchange(view.blocked, {});
    for (const auto *child : ChildrenOf(*step.views.catalog, *view.definition)) {
        waiting.erase(child->id);
        Evaluate(step, step.views.Of(*child), inherits_place);
    }
    for (const auto id : waiting) {
        if (auto *descendant = step.views.Find(id)) {
            Evaluate(step, *descendant, inherits_place);
        }
    }
    Evaluate(step, view);
}

void EvaluateAll(Transition &step) {
    for (const auto &[key, definition] : step.views.catalog->views) {
        Evaluate(step, step.views.Of(*definition));
    }
}

void FollowLease(Transition &step, TrackedView &view) {
    if (step.moment.holds_pool(view.definition->pool) == view.is_ours) {
        return;
    }
    view.is_ours = !view.is_ours;
    view.report = {};
    view.triggers = {};
    view.inspection = 0;
    view.round_failures = 0;
    // A backoff goes with the failure that explains it.
    if (view.definition->phase == ViewPhase::READY) {
        view.backoff_until.reset();
    }
    if (!view.is_ours) {
        StopAttempt(step, view, Attempt::Stop::WITHDRAWN);
        // Those who asked will ask the new holder.
        std::erase_if(view.requests, [](const ParkedRequest &parked) { return !parked.request.pool.empty(); });
        Publish(step, view);
    }
}

void Publish(Transition &step, const TrackedView &view) {
    if (!step.moment.is_shared) {
        return;
    }
    const auto &catalog = *step.views.catalog;
    effect::Publish publish{view.definition->id};
    if (view.is_ours) {
        publish.report = view.Report();
        publish.catalog_version = catalog.version;
        publish.has_child_in_other_pool = HasChildInOtherPool(catalog, *view.definition);
    }
    step.effects.emplace_back(std::move(publish));
}

} // namespace stoker
