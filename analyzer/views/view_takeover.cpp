#include "analyzer/views/view_takeover.hpp"

#include "analyzer/plan.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"

#include <algorithm>

namespace stoker {

std::optional<StoredView> FindUnscheduled(const ast::QualifiedName &name, const AnalysisContext &context) {
    const auto table = FindView(name, context) ? std::nullopt : context.environment.tables.FindTable(name.parts);
    auto stored = table ? context.environment.lake_views.Find({table->ref}) : std::nullopt;
    return stored && stored->definition ? std::move(stored) : std::nullopt;
}

const ViewDefinition &RequireRunnable(const StoredView &stored, SourceSpan span) {
    if (stored.is_redacted) {
        throw SqlError(span,
                       "the query of {} holds a credential, which its lake was not given. Take the view over with "
                       "CREATE OR REPLACE, and keep the credential in a secret",
                       stored.definition->table.Display());
    }
    return *stored.definition;
}

void AddTakeover(ViewDefinition view, const StoredView &stored, SourceSpan span, CatalogSnapshot &catalog,
                 const AnalysisContext &context, Plan &plan) {
    RequireWritable(view.Storage(), span, context);
    const auto *pool = catalog.FindPool(view.pool);
    if (!pool) {
        throw SqlError(span, "{} runs in execution pool {}, which this store lacks. Create the pool first",
                       view.table.Display(), QuoteName(view.pool));
    }
    view.pool = pool->name;
    RequireNoCycle(view, span, {catalog, context.session, context.environment, context.now});

    // With its id kept, a store that still schedules the view can go on doing so. But a copy of a lake has the ids of
    // the original, which this store may hold.
    const bool is_id_taken =
        std::ranges::any_of(catalog.views, [&](const auto &other) { return other.second->id == stored.id; });
    view.id = stored.id;
    view.revised_at = stored.definition ? stored.definition->revised_at : TimePoint();
    if (is_id_taken || view != stored.definition) {
        Revise(view, context);
    }
    const auto &name = view.table;
    const bool needs_build =
        is_id_taken || !context.environment.tables.FindTable({name.database, name.schema, name.name});
    if (needs_build) {
        view.id = is_id_taken ? NewViewId(name, context) : view.id;
        view.phase = ViewPhase::CREATING;
        view.or_replace = view.keeps_rows = true;
    }
    auto change = Put("take over", view);
    catalog.Apply(change);
    plan.Add(std::move(change));
    if (needs_build) {
        AddBuild(view, context, plan);
    } else if (!stored.definition || view.revised_at != stored.definition->revised_at) {
        AddFollowUp(view, stored.definition ? stored.definition->comment : std::nullopt, plan);
    }
}

void AddTakeovers(const std::vector<StoredView> &views, SourceSpan span, const AnalysisContext &context, Plan &plan) {
    auto catalog = context.catalog;
    for (const auto &stored : views) {
        AddTakeover(RequireRunnable(stored, span), stored, span, catalog, context, plan);
    }
}

} // namespace stoker
