#include "analyzer/plan.hpp"
#include "analyzer/views/view_rules.hpp"
#include "analyzer/views/view_takeover.hpp"
#include "catalog/views/view_graph.hpp"
#include "parser/printer.hpp"

#include <ranges>
#include <set>

namespace stoker {

namespace {

//! The view and all that would be left without a parent, children first.
Views WithDescendants(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    Views found = {&view};
    std::set<const ViewDefinition *> doomed = {&view};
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
    if (drop.if_exists && !FindView(drop.name, context) && !context.environment.tables.FindTable(drop.name.parts)) {
        plan.Add(Note{fmt::format("no materialized view is named {}", Print(drop.name))});
        return;
    }
    // Views that only their lake defines can stand in the way too, but only of each other.
    auto catalog = context.catalog;
    const auto unscheduled = FindUnscheduled(drop.name, context);
    if (unscheduled) {
        const auto &table = unscheduled->definition->table;
        catalog.Apply(Put({}, *unscheduled->definition));
        for (const auto &other : context.environment.lake_views.Unscheduled(catalog, table.database_id)) {
            catalog.Apply(Put({}, *other.definition));
        }
    }
    const auto &view =
        unscheduled ? *catalog.FindView(unscheduled->definition->table) : RequireView(drop.name, context);
    if (const auto users = UsersOf(catalog, view); !users.empty() && !drop.cascade) {
        throw SqlError(drop.name.span, "materialized view {} is used by {}. Drop those first, or add CASCADE",
                       PresentName(view.table, context).Display(), ListViews(users));
    }
    for (const auto *doomed : WithDescendants(catalog, view)) {
        if (context.catalog.FindView(doomed->table)) {
            AddDrop(*doomed, drop.name.span, context, plan);
        } else {
            RequireWritable(doomed->table, drop.name.span, context);
            plan.Add(ViewStep(DropUnscheduledView{std::make_shared<ViewDefinition>(*doomed)}));
        }
    }
}

} // namespace stoker
