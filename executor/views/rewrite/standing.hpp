#pragma once

#include "executor/views/rewrite/bound_view.hpp"
#include "executor/views/view_services.hpp"

#include <functional>

namespace stoker {
class Source;
}

namespace stoker::rewrite {

//! How a view's table and its sources stand to each other, in one transaction.
struct Standing {
    struct Source {
        TableRef table;
        stoker::Source *format;
        Version then;
        Version now;
        bool has_changed = false;
        //! For a DuckDB table that has changed: the rows from this id on are the new ones.
        int64_t first_new_row = 0;
    };

    [[nodiscard]] bool IsBehind() const { return std::ranges::any_of(sources, &Source::has_changed); }

    QueryMeaning meaning;
    int64_t rows = 0;
    std::vector<Source> sources;
    //! Those of a lake's table.
    std::vector<std::string> files;
};

//! Gives the run state of a view that this process refreshes, unless it is doing so now.
using StateFinder = std::function<std::optional<RunState>(int64_t view_id)>;

//! Throws Unusable if the transaction has written to one of the view's databases, or cannot be sure of what it reads.
void RequireCleanTransaction(duckdb::ClientContext &context, const BoundView &view);

//! Equal for transactions in which the view has the same standing. Nothing unless all its tables are in one lake.
std::optional<Key> SnapshotKey(duckdb::ClientContext &context, const BoundView &view);

//! Throws Unusable unless the table holds what a refresh wrote, and what has happened since can be read.
Standing ReadStanding(duckdb::ClientContext &context, const ViewServices &services, const StateFinder &find_state,
                      const BoundView &view);

} // namespace stoker::rewrite
