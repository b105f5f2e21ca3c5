#pragma once

#include "analyzer/views/lake_views.hpp"
#include "analyzer/views/view_rules.hpp"

namespace stoker {

// Statements on views that a lake defines and this store does not.

//! What the name means, if that is such a view.
std::optional<StoredView> FindUnscheduled(const ast::QualifiedName &name, const AnalysisContext &context);
//! Throws if its query cannot run, since a credential was left out of it.
const ViewDefinition &RequireRunnable(const StoredView &stored, SourceSpan span);

//! Puts `view` in the store as the heir of `stored`, with its rows and its place in the schedule. `catalog` is the one
//! that the plan has led to so far.
void AddTakeover(ViewDefinition view, const StoredView &stored, SourceSpan span, CatalogSnapshot &catalog,
                 const AnalysisContext &context, Plan &plan);
//! Takes over all of them, as their lakes define them.
void AddTakeovers(const std::vector<StoredView> &views, SourceSpan span, const AnalysisContext &context, Plan &plan);

} // namespace stoker
