#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

struct ImportedQuery {
    //! Its columns are the query's, in order. Its subqueries are still correlated.
    Relation root;
    //! What each ClockColumn stands for.
    Exprs clock_terms;
};

//! Binds one SELECT in the context's open transaction, outside which the result is of no use. Throws Unmaintainable.
ImportedQuery ImportQuery(duckdb::ClientContext &context, const std::string &select);

} // namespace stoker::incremental
