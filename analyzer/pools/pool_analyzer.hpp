#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/result.hpp"
#include "parser/ast/pool.hpp"
#include "parser/ast/show.hpp"

namespace stoker {

struct Plan;
struct PoolDefinition;

void Analyze(const ast::PoolStatement &statement, const AnalysisContext &context, Plan &plan);
std::vector<ResultColumn> ResultColumns(const ast::PoolStatement &statement);
std::string ShowQuery(const ast::ShowPools &show);
//! Statements that recreate every pool. They name compute groups, so those come first. None has a final `;`.
std::vector<std::string> CreatePoolsScript(const AnalysisContext &context);

//! Throws if there is no such pool.
const PoolDefinition &RequirePool(const CatalogSnapshot &catalog, const ast::Name &name);
//! Throws at `span` if the pool never has that many slots. A pool that is held at 0 takes any number.
void CheckSlots(const PoolDefinition &pool, uint32_t slots, SourceSpan span);

} // namespace stoker
