#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/plan.hpp"
#include "catalog/views/view_definition.hpp"
#include "parser/ast/common.hpp"

namespace stoker {

//! Lines for EXPLAIN: how the view can be refreshed, and each operator's rule. The view must bind.
std::vector<std::string> DescribeMethod(const ViewDefinition &view, const AnalysisContext &context);
//! Throws if the view is INCREMENTAL and cannot be maintained. Under EXPLAIN it gives those lines.
std::vector<std::string> CheckMethod(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context);
void AddNotes(const std::vector<std::string> &lines, Plan &plan);

//! Throws unless the view has a table of its own in a lake.
void ApplyPartitioning(ViewDefinition &view, const std::vector<ast::SqlText> &keys);

} // namespace stoker
