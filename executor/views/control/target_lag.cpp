#include "executor/views/control/target_lag.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "executor/views/control/refresh_policy.hpp"

#include <algorithm>
#include <ranges>

namespace stoker {
namespace {

using namespace std::chrono_literals;

//! For the time until a commit is seen, and a wait in the pool.
Duration MarginOf(Duration lag) {
    return std::clamp<Duration>(lag / 10, std::min<Duration>(1s, lag / 2), 5min);
}

//! Never zero, so that a parent starts before its child.
Duration TimeToAllow(const TrackedView &view) {
    return 2 * (view.report.state ? view.report.state->last_success_duration : Duration::zero()) + 1ms;
}

//! The view and its paced descendants, each before its parents.
std::vector<const TrackedView *> ChildrenFirst(TrackedViews &views, const TrackedView &root) {
    std::vector<const TrackedView *> order;
    std::set<const TrackedView *> seen;
    for (std::vector<std::pair<const TrackedView *, bool>> stack{{&root, false}}; !stack.empty();) {
        const auto [view, children_done] = stack.back();
        stack.pop_back();
        if (children_done) {
            order.push_back(view);
        } else if (seen.insert(view).second) {
            stack.emplace_back(view, true);
            for (const auto *child : ChildrenOf(*views.catalog, *view->definition)) {
                if (views.Of(*child).is_paced) {
                    stack.emplace_back(&views.Of(*child), false);
                }
            }
        }
    }
    return order;
}

} // namespace

std::set<int64_t> FindPacedViews(TrackedViews &views, std::set<int64_t> changed) {
    auto concerned = std::exchange(views.paced, {});
    changed.insert(concerned.begin(), concerned.end());
    Views pending;
    for (const auto id : changed) {
        if (const auto *view = views.Find(id); view && view->definition->target_lag) {
            pending.push_back(view->definition.get());
        }
    }
    while (!pending.empty()) {
        const auto *view = pending.back();
        pending.pop_back();
        if ((view->on_commit || !view->append) && views.paced.insert(view->id).second) {
            std::ranges::copy(ParentsOf(*views.catalog, *view), std::back_inserter(pending));
        }
    }
    concerned.insert(views.paced.begin(), views.paced.end());
    for (const auto id : concerned) {
        if (auto *view = views.Find(id)) {
            const bool had_followed = view->FollowsCommits();
            view->is_paced = views.paced.contains(id);
            view->triggers.check = view->FollowsCommits() && (view->triggers.check || (!had_followed && view->is_ours));
        }
    }
    return concerned;
}

TimePoint LatestStart(TrackedViews &views, const TrackedView &view) {
    // How long after a commit each may start.
    std::map<int64_t, Duration> delays;
    for (const auto *descendant : ChildrenFirst(views, view)) {
        const auto &definition = *descendant->definition;
        auto latest_end =
            definition.target_lag ? *definition.target_lag - MarginOf(*definition.target_lag) : Duration::max();
        for (const auto *child : ChildrenOf(*views.catalog, definition)) {
            if (const auto delay = delays.find(child->id); delay != delays.end()) {
                latest_end = std::min(latest_end, delay->second);
            }
        }
        delays[definition.id] = std::max(latest_end - TimeToAllow(*descendant), Duration::zero());
    }
    const auto since = view.triggers.since.value_or(view.report.state->last_success_time.value_or(TimePoint()));
    return *Earlier(since, ParentsAheadSince(views, view)) + delays.at(view.definition->id);
}

} // namespace stoker
