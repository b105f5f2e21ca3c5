#pragma once

#include "analyzer/environment.hpp"
#include "catalog/warmup/job_definition.hpp"

namespace stoker {

struct Plan;

enum class Clash {
    NONE,
    //! The same ends, mode and tables.
    DUPLICATE,
    //! Load events with the same ends, one for the whole group and one ON TABLES.
    CONFLICT
};

//! The conflict table. It is symmetric, and an ended job clashes with none.
Clash ClashBetween(const JobDefinition &left, const JobDefinition &right);

//! Numbers the jobs, notes where each lake stands, and adds them to the plan. Call it once for a plan.
void AddJobs(std::vector<JobDefinition> jobs, const AnalysisContext &context, Plan &plan);
void CancelJob(JobDefinition job, std::string reason, const AnalysisContext &context, Plan &plan);

} // namespace stoker
