#include "executor/views/control/shared_sources.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_definition.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace stoker {
namespace {

//! The view whose query alone decides the table's rows, and that follows commits. Else null.
const ViewDefinition *FollowerIn(const CatalogSnapshot &catalog, const std::string &table_key) {
    const auto writers = catalog.view_links.Writers(table_key);
    const auto *view = writers.size() > 1 ? nullptr : ViewByKey(catalog, writers.empty() ? table_key : writers.front());
    return view && view->on_commit && !view->append && view->phase == ViewPhase::READY &&
                   view->Storage().Key() == table_key
               ? view
               : nullptr;
}

} // namespace

std::vector<Intermediary> IntermediariesOf(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    if (!view.on_commit || view.sources.size() < 2) {
        return {};
    }
    // Each table, and the first of the view's own sources that leads to it.
    std::map<std::string, const TableRef *> reached_from;
    std::set<std::string> shared;
    std::set<const ViewDefinition *> followers;
    bool do_ways_meet = false;
    for (const auto &source : view.sources) {
        for (std::vector<std::string> pending{source.Key()}; !pending.empty();) {
            const auto key = std::move(pending.back());
            pending.pop_back();
            if (const auto [earlier, is_first] = reached_from.emplace(key, &source); !is_first) {
                shared.insert(key);
                do_ways_meet = do_ways_meet || earlier->second != &source;
            } else if (const auto *follower = FollowerIn(catalog, key); follower && follower->Key() != view.Key()) {
                followers.insert(follower);
                std::ranges::transform(follower->sources, std::back_inserter(pending), &TableRef::Key);
            }
        }
    }
    // Ways that meet only within one parent have agreed in that parent's own refresh.
    if (!do_ways_meet) {
        return {};
    }
    std::vector<Intermediary> intermediaries;
    auto leads_to_shared = std::move(shared);
    for (const auto &generation : Generations(catalog, ParentsOf(catalog, view))) {
        for (const auto *ancestor : generation) {
            Intermediary candidate{ancestor};
            std::ranges::copy_if(ancestor->sources, std::back_inserter(candidate.sources),
                                 [&](const TableRef &source) { return leads_to_shared.contains(source.Key()); });
            if (followers.contains(ancestor) && !candidate.sources.empty()) {
                leads_to_shared.insert(ancestor->Storage().Key());
                intermediaries.push_back(std::move(candidate));
            }
        }
    }
    return intermediaries;
}

} // namespace stoker
