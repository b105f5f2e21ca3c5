#include "executor/views/control/definition_changes.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "executor/views/control/answers.hpp"
#include "executor/views/control/attempts.hpp"
#include "executor/views/control/evaluation.hpp"
#include "executor/views/control/target_lag.hpp"

#include <algorithm>

namespace stoker {
namespace {

//! How long a worker leaves a change to the process whose statement made it.
constexpr std::chrono::seconds CHANGE_GRACE{5};

void Track(Transition &step, const std::shared_ptr<const ViewDefinition> &definition) {
    auto &view = step.views.by_id[definition->id];
    const auto old = std::exchange(view.definition, definition);
    // One reading of a shared store can bring several statements, even ones that cancel out.
    view.EndBackoff();
    if (old) {
        const bool is_altered = (!old->on_commit && !view.is_paced) || old->query != definition->query;
        view.triggers.check = view.FollowsCommits() && (view.triggers.check || is_altered);
    }
    if (old && old->IsAtSameStep(*definition)) {
        return;
    }
    view.abandon_reason.clear();
    // It was asked for under another name.
    view.inspection = 0;
    if (definition->phase != ViewPhase::READY) {
        std::erase_if(step.views.abandoned, [&](const auto &entry) { return entry.first == definition->id; });
        if (step.moment.is_shared && !definition->IsFilling()) {
            view.backoff_until = step.moment.uptime + CHANGE_GRACE;
        }
    }
}

void Untrack(Transition &step, int64_t id) {
    auto &view = step.views.by_id.at(id);
    StopAttempt(step, view, Attempt::Stop::WITHDRAWN);
    for (const auto &parked : view.requests) {
        AnswerForMissingView(step, parked);
    }
    view.is_ours = false;
    Publish(step, view);
    step.effects.emplace_back(effect::SetTimer{id});
    step.views.by_id.erase(id);
}

} // namespace

void FollowCatalog(Transition &step, std::shared_ptr<const CatalogSnapshot> after) {
    auto &views = step.views;
    const auto before = std::exchange(views.catalog, std::move(after));
    std::set<int64_t> gone;
    std::set<int64_t> touched;
    std::vector<std::shared_ptr<const ViewDefinition>> arrived;
    const auto touch_family = [&](const CatalogSnapshot &catalog, const ViewDefinition &view) {
        for (const auto &relatives : {ParentsOf(catalog, view), ChildrenOf(catalog, view), Views{&view}}) {
            std::ranges::transform(relatives, std::inserter(touched, touched.end()), &ViewDefinition::id);
        }
    };
    Diff(before->views, views.catalog->views, [&](const std::string &, const auto *old_view, const auto *new_view) {
        if (old_view) {
            gone.insert((*old_view)->id);
            touched.merge(views.Of(**old_view).blocked);
        }
        if (new_view) {
            arrived.push_back(*new_view);
            touch_family(*views.catalog, **new_view);
        } else {
            touch_family(*before, **old_view);
        }
    });
    for (const auto &definition : arrived) {
        gone.erase(definition->id);
        Track(step, definition);
    }
    for (const auto id : gone) {
        Untrack(step, id);
    }
    if (!touched.empty()) {
        touched.merge(FindPacedViews(views, touched));
    }
    for (const auto id : touched) {
        if (auto *view = views.Find(id)) {
            Evaluate(step, *view);
        }
    }
}

} // namespace stoker
