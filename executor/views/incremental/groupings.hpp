#pragma once

#include "executor/views/incremental/relation.hpp"

#include <set>

namespace stoker::incremental {

// These write SQL's other ways to group as plain aggregates, so that one rule maintains them all.

struct GroupingSets {
    //! Each has positions in the aggregate's groups.
    std::vector<std::set<duckdb::idx_t>> sets;
    //! Each call of GROUPING(), with the positions of its arguments.
    std::vector<std::pair<Column, std::vector<duckdb::idx_t>>> functions;
};

Relation GroupBy(const Relation &input, const Aggregate &aggregate);
Relation GroupBySets(duckdb::ClientContext &context, const Relation &input, const Aggregate &aggregate,
                     const GroupingSets &grouping);

struct SetOperation {
    bool is_except = false;
    bool keeps_duplicates = false;
};

//! EXCEPT or INTERSECT of inputs with the same columns, from how often each has each row.
Relation CompareCounts(duckdb::ClientContext &context, const Relation &left, const Relation &right, SetOperation how);

} // namespace stoker::incremental
