#pragma once

#include "analyzer/environment.hpp"
#include "catalog/warmup/job_definition.hpp"
#include "parser/ast/warm_up.hpp"

namespace stoker {

struct Plan;

//! Throws unless the name is a table of a lake.
TableRef ResolveLakeTable(const ast::QualifiedName &name, const AnalysisContext &context);

//! Sets the job's table list or canonical filter.
void ResolveJobTables(const ast::CreateWarmUpJob &statement, const AnalysisContext &context, JobDefinition &job);

//! Refuses a job that chooses nothing now or cannot fit, unless it is forced. For EXPLAIN, notes what it chooses.
void CheckJobTables(const ast::CreateWarmUpJob &statement, const JobDefinition &job, const AnalysisContext &context,
                    Plan &plan);

} // namespace stoker
