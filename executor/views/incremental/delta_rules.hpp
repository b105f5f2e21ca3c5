#pragma once

#include "executor/views/incremental/accumulators.hpp"
#include "executor/views/incremental/maintenance_plan.hpp"
#include "executor/views/incremental/stored_rows.hpp"

namespace stoker::incremental {

//! How one of a plan's tables differs from what the stored rows reflect.
struct TableEvents {
    uint64_t row_count = 0;
    //! Null if nothing changed. Else a change with the columns in `by_position`.
    Relation change;
    std::map<duckdb::column_t, Column> by_position;
};

//! What has happened since the stored rows were written.
struct Events {
    std::map<const duckdb::TableCatalogEntry *, TableEvents> tables;
    //! The values of the plan's clock terms.
    std::vector<duckdb::Value> clock_before;
    std::vector<duckdb::Value> clock_now;
};

//! Computes the change of each node of a plan, and its present rows. It writes nothing.
//!
//! Old rows are never read from an old snapshot: they are the present rows less the change.
class Deltas {
public:
    Deltas(Runner &runner, Events events);

    //! The columns of the table that keeps a Stored node.
    Columns StateColumns(const Relation &stored);
    //! Computes the node's state from the present rows of its input, and reads it from the result from then on.
    Relation Rebuild(const Relation &stored);
    //! Or finds its change, and leaves it in `rows`, which must outlive this. Take the nodes from the bottom up.
    void Advance(const Relation &stored, StoredRows &rows);

    //! A plan that gives the node's rows as they are now, and can be run.
    Relation Present(const Relation &relation);
    Relation SettledChange(const Relation &relation);

private:
    Relation Change(const Relation &relation);
    Relation ChangeOfScan(const Scan &scan, const Columns &columns);
    Relation ChangeOfMovingFilter(const Relation &relation, const Expr &predicate);
    Relation ChangeOfInnerJoin(const Relation &relation, const Exprs &predicates);
    Relation ChangeOfJoin(const Relation &relation, const Join &join);

    //! Rows of a stored node that may have changed: what they were, with their ids, and what they are.
    struct Revision {
        Relation before;
        Relation after;
    };

    std::optional<Revision> Accumulate(const Relation &stored, StoredRows &rows);
    std::optional<Revision> Recompute(const Relation &stored, StoredRows &rows);
    //! Rows of the operator's first input that have, between them, every key whose result may have changed.
    Relation AffectedRows(const Relation &stored_operator);
    const Accumulators &AccumulatorsOf(const Relation &stored);

    Runner &runner;
    const Events events;
    Replacements clock_before;
    Replacements clock_now;
    std::map<Relation, Relation> present;
    std::map<Relation, Relation> settled;
    std::map<Relation, StoredRows *> storage;
    std::map<Relation, Accumulators> accumulators;
};

} // namespace stoker::incremental
