#include "analyzer/plan.hpp"
#include "analyzer/views/view_rules.hpp"
#include "analyzer/views/view_takeover.hpp"
#include "catalog/views/view_graph.hpp"

#include <ranges>
#include <set>

namespace stoker {

namespace {

//! The views and all that would be left without a parent, children first.
Views WithDescendants(const CatalogSnapshot &catalog, Views found) {
    std::set<const ViewDefinition *> doomed(found.begin(), found.end());
    for (size_t next = 0; next < found.size(); next++) {
        for (const auto *user : UsersOf(catalog, *found[next])) {
            if (doomed.insert(user).second) {
                found.push_back(user);
            }
        }
    }
    Views ordered;
    for (const auto &generation : Generations(catalog, found) | std::views::reverse) {
        std::ranges::copy_if(generation, std::back_inserter(ordered),
                             [&](const auto *member) { return doomed.contains(member); });
    }
    return ordered;
}

void AddDrop(const ViewDefinition &existing, SourceSpan span, const AnalysisContext &context, Plan &plan) {
    auto &tables = context.environment.tables;
    const auto name = PresentName(existing.table, context);
    // A lake that is gone for good must not leave a definition that nothing can remove.
    if (!tables.FindDatabase(existing.table.database_id)) {
        plan.Add(Erase(existing));
        plan.Add(Note{fmt::format("leave the table of {}, whose database is not attached", name.Display())});
        return;
    }
    RequireWritable(existing.table, span, context);
    if (existing.phase == ViewPhase::RENAMING) {
        RequireReady(existing, span, context);
    }
    auto view = UnderPresentAliases(existing, context);
    view.phase = ViewPhase::DROPPING;
    plan.Add(Put("drop", std::move(view)));
    plan.Add(ViewStep(FinishViewChange{ViewChange::DROP, name, existing.id}));
}

} // namespace

void AnalyzeDropView(const ast::DropView &drop, const AnalysisContext &context, Plan &plan) {
    auto catalog = context.catalog;
    std::map<std::string, SourceSpan> spans;
    std::set<std::string> lakes;
    for (const auto &name : drop.names) {
        if (drop.if_exists && NoteIfMissing(name, context, plan)) {
            continue;
        }
        const auto unscheduled = FindUnscheduled(name, context);
        const auto &view = unscheduled ? *unscheduled->definition : RequireView(name, context);
        spans.emplace(view.Key(), name.span);
        if (unscheduled) {
            catalog.Apply(Put({}, view));
            lakes.insert(view.table.database_id);
        }
    }
    // Views that only their lake defines can stand in the way too, but only of each other.
    for (const auto &lake : lakes) {
        for (const auto &other : context.environment.lake_views.Unscheduled(catalog, lake)) {
            catalog.Apply(Put({}, *other.definition));
        }
    }
    Views named;
    for (const auto &[key, span] : spans) {
        const auto &view = *named.emplace_back(ViewByKey(catalog, key));
        auto users = UsersOf(catalog, view);
        std::erase_if(users, [&](const auto *user) { return spans.contains(user->Key()); });
        if (!users.empty() && !drop.cascade) {
            throw SqlError(span, "materialized view {} is used by {}. Drop those first, or add CASCADE",
                           PresentName(view.table, context).Display(), ListViews(users));
        }
    }
    for (const auto *doomed : WithDescendants(catalog, named)) {
        const auto typed = spans.find(doomed->Key());
        const auto span = (typed == spans.end() ? spans.begin() : typed)->second;
        if (context.catalog.FindView(doomed->table)) {
            AddDrop(*doomed, span, context, plan);
        } else {
            RequireWritable(doomed->table, span, context);
            plan.Add(ViewStep(DropUnscheduledView{std::make_shared<ViewDefinition>(*doomed)}));
        }
    }
}

} // namespace stoker
