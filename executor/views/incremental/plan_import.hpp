#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

enum class Purpose {
    //! For many refreshes: the clock is set apart, and the plan is put in the shape that is easiest to maintain.
    MAINTAIN,
    //! For comparing plans within one statement.
    MATCH,
};

//! Turns any parts of one bound plan, whose types are resolved, into relations. Each operator is worked on once.
class PlanImporter {
public:
    PlanImporter(duckdb::ClientContext &context, const duckdb::LogicalOperator &plan, Purpose purpose);
    ~PlanImporter();

    //! With just the operator's columns, in its order. Throws Unmaintainable.
    Relation Import(duckdb::LogicalOperator &op);
    [[nodiscard]] const Exprs &ClockTerms() const;

private:
    class Operators;
    std::unique_ptr<Operators> operators;
};

struct ImportedQuery {
    //! Its columns are the query's, in order. Its subqueries are still correlated.
    Relation root;
    //! What each ClockColumn stands for.
    Exprs clock_terms;
};

//! Binds one SELECT in the context's open transaction, outside which the result is of no use. Throws Unmaintainable.
ImportedQuery ImportQuery(duckdb::ClientContext &context, const std::string &select, Purpose purpose);

} // namespace stoker::incremental
