#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/result.hpp"
#include "parser/ast/lookup.hpp"
#include "parser/ast/show.hpp"

#include <string>
#include <vector>

namespace stoker {

struct Plan;

void Analyze(const ast::LookupStatement &statement, const AnalysisContext &context, Plan &plan);
//! Empty: none of these statements returns rows.
std::vector<ResultColumn> ResultColumns(const ast::LookupStatement &statement);
std::string ShowQuery(const ast::ShowLookupIndexes &show);
//! Statements that recreate every lookup index. None has a final `;`.
//! Leaves out the indexes of materialized views, which must each follow their view.
std::vector<std::string> CreateLookupIndexesScript(const AnalysisContext &context);
std::vector<std::string> IndexesOfViewScript(const TableRef &view, const AnalysisContext &context);

} // namespace stoker
