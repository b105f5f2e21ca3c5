#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

//! A query, arranged so that its change can be computed. It holds catalog entries, so it ends with its transaction.
//!
//! Each node is either a function of its inputs that has a rule for its change, or lies within a Stored node. Ties and
//! the order of floats can make two runs of an aggregate or a window differ, so their old rows are never recomputed.
struct MaintenancePlan {
    //! If it is a Stored node, its table is the view's own. If it is sorted, the view is written whole.
    Relation root;
    //! If there are any, a sorted view is made from its own rows and their change, in this order of its columns.
    std::vector<SortKey> order;
    //! The Stored nodes that need a hidden table, each after those that it reads.
    Relations hidden;
    //! Each table that it reads, once.
    std::vector<duckdb::TableCatalogEntry *> tables;
    Exprs clock_terms;
    //! Differs if the hidden tables would have another meaning.
    std::string fingerprint;
};

//! Binds the SELECT in the context's open transaction. Throws Unmaintainable.
//! Unless `view_is_storage`, the view's rows are never read, so the plan's root is not Stored.
MaintenancePlan PlanMaintenance(duckdb::ClientContext &context, const std::string &select, bool view_is_storage);

//! The aggregate, window, DISTINCT ON, LIMIT or ASOF join for whose sake the node is stored.
Relation StoredOperator(const Relation &stored);
//! The columns of that operator's first input that split its work into parts which do not affect each other.
Columns KeysOf(const Relation &stored_operator);
//! Whether the Stored node is brought up to date by adding to its sums.
bool IsAccumulated(const Relation &stored);
//! Whether the operator is an ORDER BY ... LIMIT, into whose rows new ones can be merged.
bool IsTopN(const Relation &relation);

} // namespace stoker::incremental
