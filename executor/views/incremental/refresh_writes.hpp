#pragma once

#include "executor/views/incremental/source_deltas.hpp"
#include "executor/views/incremental/table_write.hpp"

namespace stoker::incremental {

//! All that a refresh must write. Computing it writes nothing.
struct RefreshWrites {
    //! If its rows are `whole`, they may be a plan that reads the hidden tables as they were, so write them first.
    TableWrite view;
    std::vector<TableWrite> hidden;
    //! Its `view` and `hidden` are left for the writer to fill in.
    MaintenanceState state;
};

//! The tables that hold a plan's results.
struct Storage {
    //! Null if the view's rows are to be written whole.
    duckdb::TableCatalogEntry *view = nullptr;
    std::vector<duckdb::TableCatalogEntry *> hidden;
};

//! Computes the hidden state anew, and the view's rows from it, so that the two agree on every tie.
//! Without hidden state it leaves the view's rows to the query itself.
RefreshWrites ComputeInFull(Runner &runner, const MaintenancePlan &plan, const std::vector<TableHistory> &histories);

//! Throws if a check fails.
RefreshWrites ComputeIncrementally(Runner &runner, const MaintenancePlan &plan, SourceDeltas &sources,
                                   const Storage &storage, MaintenanceState state);

} // namespace stoker::incremental
