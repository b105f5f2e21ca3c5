#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/planner_extension.hpp>

#include <functional>

// Everything that Stoker does to a statement's plan, in the order that it happens. A feature adds its pass to a list
// here, and gives the function when the extension loads. Each pass sees every connection's statements, ours too.
namespace stoker {

//! After binding. These run for every statement, whether or not the optimizer does.
enum class PostBindPass {
    //! First, because it may wait, and the others should see what is true afterwards.
    USER_GOES_FIRST,
    SERVE_SESSION,
    RELEASE_DETACHED_LAKES,
    GUARD_LAKE_MAINTENANCE,
    //! May refuse the statement, so it comes before the passes that change the transaction.
    WATCH_WRITES,
    LABEL_COMMITS,
    READ_STAND_INS,
    READ_PINNED_FILES,
    REBIND_FOR_VIEWS,
    COUNT,
};

//! Before DuckDB's optimizers.
enum class PreOptimizePass {
    REWRITE_LOOKUP_JOINS,
    REWRITE_ONTO_VIEWS,
    KEEP_KEY_SCANS_WHOLE,
    COUNT,
};

//! After DuckDB's optimizers.
enum class OptimizePass {
    ALLOW_DENSE_GROUPING,
    SKIP_UNUSED_LOOKUP_COLUMNS,
    USE_LOOKUP_INDEXES,
    //! After those, so that it sees only the scans that will run.
    WATCH_LAKE_SCANS,
    PACE_BUDGETED_WORK,
    COUNT,
};

using BoundStatementPass = std::function<void(duckdb::PlannerExtensionInput &, duckdb::BoundStatement &)>;
using PlanPass = std::function<void(duckdb::OptimizerExtensionInput &, duckdb::unique_ptr<duckdb::LogicalOperator> &)>;

//! Call it once for each pass. A post-bind pass is not called for a statement that has no plan.
void RegisterPass(duckdb::DatabaseInstance &database, PostBindPass place, BoundStatementPass pass);
void RegisterPass(duckdb::DatabaseInstance &database, PreOptimizePass place, PlanPass pass);
void RegisterPass(duckdb::DatabaseInstance &database, OptimizePass place, PlanPass pass);

} // namespace stoker
