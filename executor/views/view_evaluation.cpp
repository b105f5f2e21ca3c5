#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/ducklake/lake_attachment.hpp"
#include "executor/views/view_coordinator.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

constexpr std::chrono::seconds PROGRESS_REPORT_INTERVAL{1};

bool IsQueuedAlike(const ViewDefinition &left, const ViewDefinition &right) {
    return std::tie(left.pool, left.slots, left.priority) == std::tie(right.pool, right.slots, right.priority);
}

//! What keeps a parent from ever catching up by itself, or nothing.
std::string WhyStuck(const TrackedView &parent) {
    const auto activity = parent.report.activity;
    const bool is_trying = parent.is_held ? parent.attempt != nullptr
                                          : activity == ViewActivity::RUNNING || activity == ViewActivity::QUEUED;
    if (is_trying) {
        return {};
    }
    if (!parent.report.exception.empty()) {
        return "is failing";
    }
    if (parent.definition->switch_state != ViewSwitch::STARTED) {
        return "is stopped";
    }
    const bool is_cut_off =
        activity == ViewActivity::MISSING_DEPENDENCIES || activity == ViewActivity::WAITING_FOR_DATABASE;
    return is_cut_off ? "cannot refresh" : "";
}

} // namespace

void ViewCoordinator::Evaluate(TrackedView &view, bool inherits_place) {
    view.timer = {};
    TakeOrRelease(view);
    const auto phase = view.definition->phase;
    // A change that makes its view READY has yet to end.
    if (view.attempt && !view.definition->IsAtSameStep(*view.attempt->definition) &&
        (phase != ViewPhase::READY || view.attempt->purpose == Attempt::Purpose::REFRESH)) {
        StopTask(view, Attempt::Stop::WITHDRAWN);
    }
    if (phase == ViewPhase::READY && (!view.attempt || view.attempt->purpose == Attempt::Purpose::REFRESH)) {
        for (const auto kind : {RequestKind::FINISH, RequestKind::ABANDON}) {
            if (view.HasRequest(kind)) {
                AnswerAll(view, kind, WhyAbandoned(view.definition->id));
            }
        }
    }
    if (!view.is_held && (phase == ViewPhase::READY || !view.IsAwaited())) {
        return;
    }
    const auto hold = phase == ViewPhase::READY ? EvaluateRefresh(view, inherits_place) : EvaluateChange(view);
    view.report.activity = hold.activity;
    view.report.waiting_for = hold.reason;
    if (hold.is_lasting) {
        AnswerAll(view, RequestKind::REFRESH, hold.reason);
        AnswerAll(view, RequestKind::WAIT, hold.reason);
    }
    if (view.IsRunning() && services.cluster.IsShared()) {
        view.timer = services.scheduler.After(PROGRESS_REPORT_INTERVAL, EvaluateLater(view));
    }
    Publish(view);
}

void ViewCoordinator::EvaluateWithChildren(TrackedView &view, bool inherits_place) {
    auto waiting = std::exchange(view.blocked, {});
    for (const auto *child : ChildrenOf(*views.catalog, *view.definition)) {
        waiting.erase(child->id);
        Evaluate(views.Of(*child), inherits_place);
    }
    for (const auto id : waiting) {
        if (auto *descendant = views.Find(id)) {
            Evaluate(*descendant, inherits_place);
        }
    }
    Evaluate(view);
}

void ViewCoordinator::TakeOrRelease(TrackedView &view) {
    if (services.cluster.HoldsPool(FoldCase(view.definition->pool)) == view.is_held) {
        return;
    }
    view.is_held = !view.is_held;
    view.report = {};
    view.triggers = {};
    view.local_sources = LocalSources::UNKNOWN;
    view.round_failures = 0;
    if (!view.is_held) {
        StopTask(view, Attempt::Stop::WITHDRAWN);
        // Those who asked will ask the new holder.
        std::erase_if(view.requests, [](const ParkedRequest &parked) { return !parked.request.pool.empty(); });
        Publish(view);
    }
}

ViewCoordinator::Hold ViewCoordinator::EvaluateChange(TrackedView &view) {
    const auto &definition = *view.definition;
    const bool fills = definition.phase == ViewPhase::CREATING && !definition.start_empty;
    auto hold = FindDatabaseHold(definition);
    if (const auto reason =
            fills && !hold && !view.IsRunning() ? services.scheduler.HoldReason(definition.pool) : std::nullopt) {
        hold = {ViewActivity::QUEUED, *reason, true};
    }
    if (hold && view.IsAwaited() && !view.IsRunning()) {
        Abandon(view, hold->reason);
    }
    if (view.attempt) {
        return {view.IsRunning() ? ViewActivity::RUNNING : ViewActivity::QUEUED};
    }
    if (hold && hold->activity == ViewActivity::WAITING_FOR_DATABASE && !view.IsAwaited()) {
        return *hold;
    }
    if (IsBackingOff(view)) {
        return {};
    }
    StartTask(view, view.abandon_reason.empty() ? Attempt::Purpose::CHANGE : Attempt::Purpose::ABANDON);
    return {ViewActivity::QUEUED};
}

ViewCoordinator::Hold ViewCoordinator::EvaluateAttempt(TrackedView &view) {
    const auto &definition = *view.definition;
    const bool is_refresh = view.attempt->purpose == Attempt::Purpose::REFRESH;
    if (is_refresh && (definition.switch_state == ViewSwitch::STOPPED ||
                       (!view.IsRunning() && (definition.switch_state == ViewSwitch::PAUSED ||
                                              !IsQueuedAlike(definition, *view.attempt->definition))))) {
        StopTask(view, Attempt::Stop::WITHDRAWN);
    }
    if (view.IsRunning()) {
        return {ViewActivity::RUNNING};
    }
    const auto reason = services.scheduler.HoldReason(definition.pool);
    return {ViewActivity::QUEUED, reason.value_or(""), reason.has_value()};
}

ViewCoordinator::Hold ViewCoordinator::EvaluateRefresh(TrackedView &view, bool inherits_place) {
    const auto &definition = *view.definition;
    auto &report = view.report;
    if (view.attempt) {
        return EvaluateAttempt(view);
    }
    if (!report.state) {
        if (const auto hold = FindDatabaseHold(definition.Storage(), false)) {
            return *hold;
        }
        if (IsBackingOff(view)) {
            return {ViewActivity::WAITING_FOR_DATABASE, report.exception, true};
        }
        RequestState(definition);
        return {ViewActivity::SCHEDULED, "its run state is being read"};
    }

    const auto now = services.clock.Now();
    AlignSchedule(view, now);
    const auto turn = NextTurn(views, view, now);
    report.next_refresh_time = definition.schedule ? turn.time : std::nullopt;
    const bool is_due = turn.HasCome(now) || view.triggers.commit || view.IsRequested();
    if (is_due && !report.due_since) {
        report.due_since = turn.HasCome(now) ? *turn.time : now;
    } else if (!is_due && report.exception.empty()) {
        report.due_since.reset();
    }
    if (turn.time && *turn.time > now) {
        view.timer = services.scheduler.At(*turn.time, EvaluateLater(view));
    }

    std::optional<Hold> hold;
    if (definition.switch_state != ViewSwitch::STARTED) {
        hold = {ViewActivity::DISABLED, "it is stopped. Run SYSTEM START VIEW", is_due};
    } else if (hold = FindDatabaseHold(definition); hold) {
        hold->is_lasting = is_due || definition.on_commit;
    } else if (turn.is_missing && !view.IsRequested()) {
        hold = {ViewActivity::MISSING_DEPENDENCIES,
                fmt::format("it depends on {}, which is no materialized view", turn.awaited->Display()), true};
    } else if (is_due) {
        return EvaluateDue(view, turn, inherits_place);
    } else if (turn.awaited && (!turn.time || *turn.time <= now)) {
        hold = {ViewActivity::WAITING_FOR_DEPENDENCIES, fmt::format("{} must refresh first", turn.awaited->Display())};
    }
    if (!hold || !hold->is_lasting) {
        AnswerAll(view, RequestKind::WAIT, report.exception);
    }
    return hold.value_or(Hold());
}

ViewCoordinator::Hold ViewCoordinator::EvaluateDue(TrackedView &view, const Turn &turn, bool inherits_place) {
    const auto now = services.clock.Now();
    if (IsBackingOff(view)) {
        view.report.next_refresh_time = now + (*view.backoff_until - services.clock.Uptime());
        AnswerAll(view, RequestKind::WAIT, view.report.exception);
        return {};
    }
    if (view.due_ticket <= view.fresh_ticket) {
        view.due_ticket = ++last_ticket;
    }
    const auto horizon = turn.HasCome(now) ? std::max(now, turn.slot.value_or(now)) : now;
    if (auto *blocker = view.IsRequested() ? nullptr : FindBlocker(views, view, horizon)) {
        blocker->blocked.insert(view.definition->id);
        const auto trouble = WhyStuck(*blocker);
        return {ViewActivity::WAITING_FOR_DEPENDENCIES,
                fmt::format("{} {}", blocker->definition->table.Display(),
                            trouble.empty() ? "must refresh first" : trouble),
                !trouble.empty()};
    }
    StartTask(view, Attempt::Purpose::REFRESH, inherits_place);
    return EvaluateAttempt(view);
}

std::optional<ViewCoordinator::Hold> ViewCoordinator::FindDatabaseHold(const TableRef &table, bool to_write) {
    const auto hold = [&](std::string_view trouble) {
        return Hold{ViewActivity::WAITING_FOR_DATABASE,
                    fmt::format("database {} {}", QuoteNameIfNeeded(table.database), trouble), true};
    };
    bool is_read_only = false;
    if (const auto lake_id = LakeIdIn(table.database_id); !lake_id.empty()) {
        const auto *lake = lakes.Find(std::string(lake_id));
        if (!lake) {
            const bool is_alias_taken = std::ranges::any_of(
                lakes, [&](const auto &other) { return EqualsIgnoringCase(other.second->alias, table.database); });
            return hold(is_alias_taken ? "is not attached: another lake has that alias now" : "is not attached");
        }
        if (!(*lake)->error.empty()) {
            return hold("cannot be read: " + (*lake)->error);
        }
        is_read_only = (*lake)->read_only;
    } else if (table.database_id == HOME_DATABASE_ID) {
        const auto home = services.databases.Find(table.database_id);
        if (!home) {
            return hold("is not attached");
        }
        is_read_only = home->read_only;
    } else {
        // Not through Databases, which would run a query if the alias had gone to a lake.
        const auto attached = duckdb::DatabaseManager::Get(services.connections.Database()).GetDatabase(table.database);
        if (!attached || (attached->GetCatalog().GetCatalogType() == "ducklake" && !IsPinnedLake(*attached))) {
            return hold("is not attached");
        }
        is_read_only = attached->IsReadOnly();
    }
    return to_write && is_read_only ? std::optional(hold("is attached read-only")) : std::nullopt;
}

std::optional<ViewCoordinator::Hold> ViewCoordinator::FindDatabaseHold(const ViewDefinition &view) {
    auto hold = FindDatabaseHold(view.Storage(), true);
    if (!hold && view.target) {
        hold = FindDatabaseHold(view.table, view.phase != ViewPhase::READY);
    }
    if (view.phase == ViewPhase::READY || view.phase == ViewPhase::CREATING) {
        for (auto source = view.sources.begin(); !hold && source != view.sources.end(); ++source) {
            hold = FindDatabaseHold(*source, false);
        }
    }
    return hold;
}

bool ViewCoordinator::IsBackingOff(TrackedView &view) {
    const auto remaining = view.backoff_until ? *view.backoff_until - services.clock.Uptime() : Duration::zero();
    if (remaining <= Duration::zero()) {
        view.backoff_until.reset();
        return false;
    }
    view.timer = services.scheduler.After(remaining, EvaluateLater(view));
    return true;
}

std::function<void()> ViewCoordinator::EvaluateLater(const TrackedView &view) {
    return [this, id = view.definition->id] {
        const std::scoped_lock lock(mutex);
        if (auto *found = views.Find(id)) {
            Evaluate(*found);
        }
    };
}

ViewReport ViewCoordinator::ReportOf(const TrackedView &view) {
    auto report = view.report;
    report.has_work = view.attempt || view.triggers.commit || view.IsRequested();
    report.progress = view.IsRunning() ? view.attempt->job.progress.Fraction() : 0;
    return report;
}

void ViewCoordinator::Publish(const TrackedView &view) {
    auto &cluster = services.cluster;
    if (!cluster.IsShared()) {
        return;
    }
    const auto key = std::to_string(view.definition->id);
    if (!view.is_held) {
        cluster.Withdraw(VIEW_TOPIC, key);
        cluster.Withdraw(PARENT_TOPIC, key);
        return;
    }
    nlohmann::json body = ReportOf(view);
    if (std::ranges::any_of(ChildrenOf(*views.catalog, *view.definition),
                            [&](const auto *child) { return child->pool != view.definition->pool; })) {
        // A process that did not yet know the view dropped the last report. A new version makes it news again.
        auto dated = body;
        dated["catalog_version"] = views.catalog->version;
        cluster.Report(PARENT_TOPIC, key, std::move(dated));
    }
    cluster.Report(VIEW_TOPIC, key, std::move(body));
}

} // namespace stoker
