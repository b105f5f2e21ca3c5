#include "executor/views/control/refresh_policy.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"

#include <algorithm>
#include <unordered_set>

namespace stoker {

namespace {

bool IsEvery(const ViewDefinition &view) {
    return view.schedule && view.schedule->kind == Schedule::Kind::EVERY;
}

bool HasMovedOn(const RunState &parent, const RunState &child) {
    const auto mark = child.parents.find(parent.view_id);
    if (mark == child.parents.end()) {
        return parent.run > 0;
    }
    return parent.run > mark->second.run || parent.served > mark->second.served;
}

//! The first view in DEPENDS ON that has not refreshed since the view last did. Between two EVERY schedules that is
//! not asked for, so a child may run more often than its parent. `ready_at` is when the last of the others ended.
DueRefresh AwaitParents(TrackedViews &views, const TrackedView &view, TimePoint &ready_at) {
    const auto &definition = *view.definition;
    for (const auto &name : definition.depends_on) {
        const auto *parent = views.catalog->FindView(name);
        if (!parent) {
            return {.awaited = &name, .is_missing = true};
        }
        if (definition.on_commit || (IsEvery(definition) && IsEvery(*parent))) {
            continue;
        }
        const auto &state = views.Of(*parent).report.state;
        if (!state || !state->last_success_time || !HasMovedOn(*state, *view.report.state)) {
            return {.awaited = &name};
        }
        ready_at = std::max(ready_at, *state->last_success_time + state->last_success_duration);
    }
    return {};
}

void MarkParents(TrackedViews &views, const ViewDefinition &view, RunState &state) {
    state.parents.clear();
    for (const auto &name : view.depends_on) {
        const auto *parent = views.catalog->FindView(name);
        if (parent && views.Of(*parent).report.state) {
            const auto &reached = *views.Of(*parent).report.state;
            state.parents[parent->id] = {reached.run, reached.served};
        }
    }
}

bool OwesRefresh(TrackedViews &views, const TrackedView &view, TimePoint horizon) {
    const auto &definition = *view.definition;
    const auto &state = view.report.state;
    if (definition.phase != ViewPhase::READY || !state) {
        return true;
    }
    if (view.is_ours ? view.attempt || view.OwesCheck() || view.IsRequested() : view.report.has_work) {
        return true;
    }
    TimePoint ready_at;
    if (AwaitParents(views, view, ready_at).awaited) {
        return false;
    }
    if (!definition.schedule) {
        return definition.FollowsParents();
    }
    return definition.schedule->Next(IsEvery(definition) ? state->served : std::max(state->served, ready_at)) <=
           horizon;
}

} // namespace

void AlignSchedule(TrackedView &view, TimePoint now) {
    const auto &definition = *view.definition;
    auto &state = *view.report.state;
    if (!definition.schedule) {
        return;
    }
    auto trigger = TriggerSql(definition);
    const bool is_altered = trigger != state.trigger;
    // An appended slot stays served, whatever the clock says now.
    const bool may_repeat = !definition.append || !IsEvery(definition);
    if (is_altered || (may_repeat && state.served > now + definition.schedule->randomize.Shortest())) {
        state.served = std::min(state.served, now);
        state.trigger = std::move(trigger);
    }
}

DueRefresh NextTurn(TrackedViews &views, TrackedView &view, TimePoint now) {
    const auto &definition = *view.definition;
    TimePoint ready_at;
    auto turn = AwaitParents(views, view, ready_at);
    if (turn.awaited) {
        view.parents_ready_at.reset();
    } else if (!view.parents_ready_at) {
        // Kept, or a parent that refreshes often would put an AFTER child off for ever.
        view.parents_ready_at = std::min(ready_at, now);
    }
    const auto served = view.report.state->served;
    const auto seed = static_cast<uint64_t>(definition.id);
    if (IsEvery(definition)) {
        turn.slot = definition.schedule->Next(served);
        turn.time = definition.schedule->Randomized(*turn.slot, seed);
    } else if (definition.schedule && !turn.awaited) {
        const auto from = std::max(served, *view.parents_ready_at);
        turn.time = std::max(from + std::chrono::seconds(1),
                             definition.schedule->Randomized(definition.schedule->Next(from), seed));
    } else if (definition.FollowsParents() && !turn.awaited) {
        turn.time = now;
    }
    return turn;
}

RunState AfterTurn(TrackedViews &views, const TrackedView &view, const DueRefresh &turn, TimePoint now) {
    auto state = *view.report.state;
    if (view.definition->schedule) {
        state.served = std::max(turn.slot.value_or(now), now);
    }
    MarkParents(views, *view.definition, state);
    return state;
}

RunState FirstState(TrackedViews &views, const ViewDefinition &view, TimePoint now) {
    RunState state{.view_id = view.id, .served = now, .trigger = TriggerSql(view)};
    MarkParents(views, view, state);
    MarkParentRuns(views, view, state);
    return state;
}

std::optional<TimePoint> ParentsAheadSince(TrackedViews &views, const TrackedView &view) {
    std::optional<TimePoint> since;
    for (const auto *parent : ParentsOf(*views.catalog, *view.definition)) {
        if (const auto &state = views.Of(*parent).report.state) {
            since = Earlier(since, UnseenSince(*state, *view.report.state));
        }
    }
    return since;
}

void MarkParentRuns(TrackedViews &views, const ViewDefinition &view, RunState &state) {
    state.parent_runs.clear();
    for (const auto *parent : ParentsOf(*views.catalog, view)) {
        if (const auto &reached = views.Of(*parent).report.state) {
            state.parent_runs[parent->id] = reached->run;
        }
    }
}

bool HasChildInOtherPool(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    return std::ranges::any_of(ChildrenOf(catalog, view), [&](const auto *child) { return child->pool != view.pool; });
}

TrackedView *FindBlocker(TrackedViews &views, const TrackedView &view, TimePoint horizon, bool has_turn) {
    auto ancestors = ParentsOf(*views.catalog, *view.definition);
    const auto parent_count = ancestors.size();
    std::unordered_set<const ViewDefinition *> seen(ancestors.begin(), ancestors.end());
    for (size_t next = 0; next < ancestors.size(); next++) {
        const auto *definition = ancestors[next];
        auto &ancestor = views.Of(*definition);
        if (next < parent_count && !ancestor.report.exception.empty()) {
            return &ancestor;
        }
        const bool has_new_rows = !has_turn && definition->switch_state == ViewSwitch::STARTED &&
                                  ancestor.report.state && UnseenSince(*ancestor.report.state, *view.report.state);
        if (has_new_rows || ancestor.fresh_ticket > view.due_ticket) {
            continue;
        }
        const bool is_heard_of = ancestor.is_ours || HasChildInOtherPool(*views.catalog, *definition);
        if (is_heard_of && OwesRefresh(views, ancestor, horizon)) {
            return &ancestor;
        }
        // Such a view will owe a refresh as soon as its own parents have had theirs.
        if (ancestor.FollowsCommits() || definition->FollowsParents()) {
            std::ranges::copy_if(ParentsOf(*views.catalog, *definition), std::back_inserter(ancestors),
                                 [&](const auto *parent) { return seen.insert(parent).second; });
        }
    }
    return nullptr;
}

} // namespace stoker
