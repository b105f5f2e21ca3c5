#pragma once

#include "executor/views/rewrite/candidates.hpp"

namespace duckdb {
class Binder;
}

namespace stoker::rewrite {

//! A row of EXPLAIN REWRITE.
struct Verdict {
    std::string view;
    bool is_used = false;
    std::string reason;
};

struct Rewritten {
    //! The plan reads their buffers, so they must live until it has run.
    Relations answers;
    Candidates views;
};

//! Answers parts of users' queries from materialized views. Thread-safe.
//! Each call takes a plan that is bound and not yet optimized, and works in the context's transaction.
class QueryRewriter {
public:
    QueryRewriter(const ViewServices &services, StateFinder find_state);

    [[nodiscard]] bool HasViewsOver(duckdb::ClientContext &context, const duckdb::LogicalOperator &plan);
    //! Each part is replaced whole or not at all, so the plan is right even if this throws.
    void Rewrite(duckdb::Binder &binder, duckdb::unique_ptr<duckdb::LogicalOperator> &plan, Rewritten &rewritten);
    std::vector<Verdict> Explain(duckdb::Binder &binder, duckdb::unique_ptr<duckdb::LogicalOperator> plan, bool is_on);

    void CountHit(int64_t view_id);
    [[nodiscard]] int64_t Hits(int64_t view_id);
    void ForgetDropped(const CatalogSnapshot &before, const CatalogSnapshot &after);

private:
    const ViewServices &services;
    const StateFinder find_state;
    CandidateIndex index{services};
    Mutex mutex;
    std::unordered_map<int64_t, int64_t> hits STOKER_GUARDED_BY(mutex);
};

//! The tables that the plan scans, apart from those of DuckDB's and DuckLake's own databases.
ScannedTables TablesScannedBy(const duckdb::LogicalOperator &plan);

} // namespace stoker::rewrite
