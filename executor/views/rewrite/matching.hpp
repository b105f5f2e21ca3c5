#pragma once

#include "executor/views/rewrite/view_rows.hpp"

namespace stoker::rewrite {

struct Match {
    //! Its columns are the query's outputs.
    Relation rows;
    //! What the query asks of the view's rows, beyond the view's own filter.
    Exprs filters;
};

//! The query's rows, computed from the view's (Goldstein and Larson, 2001). Nothing if the two do not read the same
//! inputs, or if the view has grouped rows that the query needs singly. Throws Unusable for a nearer miss.
std::optional<Match> MatchBlock(PlanKeys &keys, const Block &query, const Block &view, const ViewRows &rows);

} // namespace stoker::rewrite
