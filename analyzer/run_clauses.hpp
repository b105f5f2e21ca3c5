#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/pools/pool_analyzer.hpp"
#include "catalog/retry_policy.hpp"
#include "parser/ast/refresh.hpp"

namespace stoker {

// The clauses that say how a view's refresh or a task runs.

//! The parts of a definition that those clauses set.
struct RunTerms {
    template <class Definition>
    explicit RunTerms(Definition &definition)
        : pool(definition.pool), slots(definition.slots), priority(definition.priority), retry(definition.retry) {}

    std::string &pool;
    uint32_t &slots;
    int32_t &priority;
    RetryPolicy &retry;
};

//! Changes the parts that the clause names.
void ApplyRunClauses(const RunTerms &terms, const ast::RefreshClause &clause, const CatalogSnapshot &catalog);
//! `WITH EXECUTION POOL ... SETTINGS ...`, without what is at its default.
std::string RunClausesSql(const CatalogSnapshot &catalog, const std::string &pool, uint32_t slots, int32_t priority,
                          const RetryPolicy &retry);

} // namespace stoker
