#include "catalog/views/view_graph.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_definition.hpp"
#include "common/sql_error.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace stoker {

namespace {

Views ViewsByKeys(const CatalogSnapshot &catalog, const std::set<std::string> &keys) {
    Views views;
    for (const auto &key : keys) {
        if (const auto *view = ViewByKey(catalog, key)) {
            views.push_back(view);
        }
    }
    return views;
}

} // namespace

const ViewDefinition *ViewByKey(const CatalogSnapshot &catalog, const std::string &key) {
    const auto *view = catalog.views.Find(key);
    return view ? view->get() : nullptr;
}

Views ParentsOf(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    std::set<std::string> keys;
    for (const auto &source : view.sources) {
        auto key = source.Key();
        for (auto &writer : catalog.view_links.Writers(key)) {
            if (!view.append || writer != view.Key()) {
                keys.insert(std::move(writer));
            }
        }
        keys.insert(std::move(key));
    }
    for (const auto &parent : view.depends_on) {
        keys.insert(parent.Key());
    }
    return ViewsByKeys(catalog, keys);
}

Views ChildrenOf(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    const auto users = catalog.view_links.Users(view.Key());
    std::set<std::string> keys(users.begin(), users.end());
    if (view.target) {
        const auto readers = catalog.view_links.Users(view.target->Key());
        keys.insert(readers.begin(), readers.end());
        keys.erase(view.Key());
    }
    return ViewsByKeys(catalog, keys);
}

Views UsersOf(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    const auto users = catalog.view_links.Users(view.Key());
    return ViewsByKeys(catalog, {users.begin(), users.end()});
}

std::string DescribeCycle(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    auto changed = catalog;
    changed.Apply(Put({}, view));
    const auto *start = changed.FindView(view.table);
    if (std::ranges::count(ParentsOf(changed, *start), start) != 0) {
        return fmt::format("{0} -> {0}", view.table.Display());
    }
    // Search downwards, since a new view has no descendants however many ancestors it has.
    std::unordered_map<const ViewDefinition *, const ViewDefinition *> reached_from;
    for (Views pending = {start}; !pending.empty() && !reached_from.contains(start);) {
        const auto *parent = pending.back();
        pending.pop_back();
        for (const auto *child : ChildrenOf(changed, *parent)) {
            if (reached_from.emplace(child, parent).second) {
                pending.push_back(child);
            }
        }
    }
    if (!reached_from.contains(start)) {
        return {};
    }
    std::vector<std::string> names = {view.table.Display()};
    const auto *step = start;
    do {
        step = reached_from.at(step);
        names.push_back(step->table.Display());
    } while (step != start);
    return fmt::format("{}", fmt::join(names, " -> "));
}

std::vector<Views> Generations(const CatalogSnapshot &catalog, const Views &views) {
    // Depth first, on a stack of our own: a chain of views can be thousands long.
    std::unordered_map<const ViewDefinition *, size_t> depths;
    std::vector<std::pair<const ViewDefinition *, bool>> stack;
    std::for_each(views.rbegin(), views.rend(), [&](const auto *view) { stack.emplace_back(view, false); });
    std::vector<Views> generations;
    while (!stack.empty()) {
        const auto [view, parents_done] = stack.back();
        stack.pop_back();
        if (parents_done) {
            size_t depth = 0;
            for (const auto *parent : ParentsOf(catalog, *view)) {
                depth = std::max(depth, depths.at(parent) + 1);
            }
            depths[view] = depth;
            generations.resize(std::max(generations.size(), depth + 1));
            generations[depth].push_back(view);
        } else if (depths.emplace(view, 0).second) {
            stack.emplace_back(view, true);
            for (const auto *parent : ParentsOf(catalog, *view)) {
                stack.emplace_back(parent, false);
            }
        }
    }
    return generations;
}

Views AllViews(const CatalogSnapshot &catalog) {
    Views views;
    for (const auto &[key, view] : catalog.views) {
        views.push_back(view.get());
    }
    return views;
}

std::string ListViews(const Views &views) {
    std::vector<std::string> names(views.size());
    std::ranges::transform(views, names.begin(), [](const auto *view) { return view->table.Display(); });
    return ListSome(names);
}

} // namespace stoker
