#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/result.hpp"
#include "parser/ast/show.hpp"
#include "parser/ast/view.hpp"

namespace stoker {

struct Plan;

void Analyze(const ast::ViewStatement &statement, const AnalysisContext &context, Plan &plan);
//! Empty for a statement that returns no rows.
std::vector<ResultColumn> ResultColumns(const ast::ViewStatement &statement);
std::string ShowQuery(const ast::ShowViews &show);
//! Statements that recreate every view, parents first. None has a final `;`.
std::vector<std::string> CreateViewsScript(const AnalysisContext &context);

} // namespace stoker
