#include "analyzer/warmup/job_rules.hpp"

#include "analyzer/plan.hpp"
#include "analyzer/warmup/lake_inventory.hpp"
#include "catalog/warmup/job_scope.hpp"

#include <algorithm>

namespace stoker {
namespace {

constexpr size_t MAX_ENDED_JOBS = 200;

//! Only alongside a new job, which then holds the highest id, so that no id is given out twice.
void ForgetOldestEndedJobs(const CatalogSnapshot &catalog, Plan &plan) {
    std::vector<const JobDefinition *> ended;
    for (const auto &[key, job] : catalog.jobs) {
        if (!job->IsLive()) {
            ended.push_back(job.get());
        }
    }
    std::ranges::stable_sort(ended, {}, [](const JobDefinition *job) { return job->end->time; });
    for (size_t index = 0; index + MAX_ENDED_JOBS < ended.size(); index++) {
        plan.Add(Erase(*ended[index]));
    }
}

} // namespace

Clash ClashBetween(const JobDefinition &left, const JobDefinition &right) {
    if (!left.IsLive() || !right.IsLive() || left.mode != right.mode || left.target != right.target ||
        left.source != right.source) {
        return Clash::NONE;
    }
    if (left.filter == right.filter && left.tables == right.tables) {
        return Clash::DUPLICATE;
    }
    const bool whole_against_filter = (left.IsWholeGroup() && right.filter) || (right.IsWholeGroup() && left.filter);
    return left.mode == SyncMode::EVENT_DRIVEN && whole_against_filter ? Clash::CONFLICT : Clash::NONE;
}

void AddJobs(std::vector<JobDefinition> jobs, const AnalysisContext &context, Plan &plan) {
    int64_t last_id = context.catalog.last_job_id;
    for (auto &job : jobs) {
        job.id = ++last_id;
        job.created_at = context.now;
        for (const auto &lake : context.environment.lakes.Lakes()) {
            const bool required = !job.IsWholeGroup() && !ChosenTables(job, lake.Identity(), lake.names).empty();
            if (required || !lake.is_polled) {
                job.lakes.push_back({lake.id, lake.alias, lake.snapshot_id, required});
            }
        }
        plan.Add(Put("create", std::move(job)));
    }
    ForgetOldestEndedJobs(context.catalog, plan);
}

void CancelJob(JobDefinition job, std::string reason, const AnalysisContext &context, Plan &plan) {
    job.end = JobEnd{.state = JobState::CANCELLED, .time = context.now, .message = std::move(reason)};
    plan.Add(Put("cancel", std::move(job)));
}

} // namespace stoker
