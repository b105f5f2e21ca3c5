#pragma once

#include "executor/views/plan/view_plan.hpp"
#include "executor/views/rewrite/view_rows.hpp"

namespace stoker::rewrite {

//! A view's query, bound in the transaction of the query that it may answer.
struct BoundView {
    //! Under its databases' present aliases.
    ViewDefinition definition;
    ViewPlan plan;
    Block block;
    duckdb::TableCatalogEntry *table = nullptr;
    ViewRows stored;
};

//! Why the view's clauses rule it out, whatever its query is. Empty if they do not.
std::string_view ClauseAgainstRewriting(const ViewDefinition &view);

//! It reads no file, and leaves the session as it was. Throws if the view can answer no query of this session.
BoundView BindView(duckdb::ClientContext &context, const Databases &databases, const ViewDefinition &view);

} // namespace stoker::rewrite
