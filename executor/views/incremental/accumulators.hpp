#pragma once

#include "executor/views/incremental/runner.hpp"

namespace stoker::incremental {

//! Whether each function is a count, sum, average, minimum or maximum that can be carried on from a stored value.
bool IsAdditive(const Aggregate &aggregate);

//! What is stored for each group of an additive aggregate, and how a change is added to it.
class Accumulators {
public:
    Accumulators(duckdb::ClientContext &context, const Aggregate &aggregate);

    //! The aggregate's own columns are among them.
    [[nodiscard]] const Columns &StateColumns() const { return state_columns; }

    //! The state of the groups that the input has.
    [[nodiscard]] Relation Compute(const Relation &input) const;

    struct Advanced {
        Relation state;
        //! Groups that must be computed anew, since they lost an extreme, or a float that cannot be subtracted.
        Relation lost_groups;
    };

    //! Takes the stored state of the groups that the settled change of the input touches.
    [[nodiscard]] Advanced Advance(Runner &runner, const Relation &state, const Relation &change) const;

private:
    enum class Kind { COUNT, SUM, MIN, MAX };

    struct Accumulator {
        Kind kind;
        Expr argument;
        Column column;
    };

    //! The column of that accumulator, which is added if it is new.
    Column Need(Kind kind, const Expr &argument);
    [[nodiscard]] Expr Fold(Kind kind, const Expr &argument) const;
    [[nodiscard]] Column CountOf(const Accumulator &sum) const;
    //! Adds the aggregate's own columns to the accumulators.
    [[nodiscard]] Relation Finish(const Relation &accumulated) const;

    duckdb::ClientContext &context;
    Columns groups;
    //! The first counts the group's rows.
    std::vector<Accumulator> accumulators;
    std::vector<Computed> results;
    Columns state_columns;
};

} // namespace stoker::incremental
