#pragma once

#include "analyzer/result.hpp"
#include "parser/ast/show.hpp"
#include "parser/ast/warm_up.hpp"

namespace stoker {

struct AnalysisContext;
struct CatalogSnapshot;
struct JobDefinition;
struct Plan;

void Analyze(const ast::WarmUpStatement &statement, const AnalysisContext &context, Plan &plan);
std::vector<ResultColumn> ResultColumns(const ast::WarmUpStatement &statement);
std::string ShowQuery(const ast::ShowWarmUpJobs &show);
//! Leaves out ended jobs, and those that a virtual group manages.
std::vector<std::string> CreateJobsScript(const AnalysisContext &context);

//! Throws if there is no such job.
const JobDefinition &ResolveJob(const CatalogSnapshot &catalog, const ast::JobId &wanted);

} // namespace stoker
