#pragma once

#include "executor/warmup/chore.hpp"
#include "executor/warmup/hot_files.hpp"
#include "executor/warmup/lake_files.hpp"
#include "executor/warmup/progress_board.hpp"

namespace stoker {

class JobRun;
struct CatalogSnapshot;

//! Keeps one run for each live job and each cache that it warms in this process. Thread-safe.
class LocalJobs {
public:
    //! `after_review` must be quick.
    LocalJobs(const WarmUpServices &services, ProgressBoard &board, std::function<void()> after_review);

    //! Quick. An ended job stops at once; a new one starts at the next review.
    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    //! Returns when every run has noted what the commits made so far make it owe.
    void CatchUp(const std::stop_token &stop);
    //! The same for a wait on these jobs, which also brings forward their retries, audits and passes.
    void Hasten(const std::vector<int64_t> &jobs, const std::stop_token &stop);
    //! For an event-driven job's target, when its cache has lost files.
    void Recheck(const std::string &group, const std::stop_token &stop);

    //! Of the groups that this process serves. A directory's size is given by its owner alone.
    [[nodiscard]] GroupStats CacheCounters() const;

private:
    using RunKey = std::pair<int64_t, std::string>;
    using Runs = std::map<RunKey, std::shared_ptr<JobRun>>;

    void Review(const std::stop_token &stop);
    Runs MatchRunsToJobs();
    [[nodiscard]] std::string IdleReason(const std::string &group) const;
    void ReleaseUnservedCaches(const CatalogSnapshot &catalog);
    void MarkReplacedFiles(const LakeStates &states);
    void HastenIf(const std::function<bool(const JobRun &)> &is_meant, const std::stop_token &stop);

    const WarmUpServices services;
    ProgressBoard &board;
    const std::function<void()> after_review;
    HotFiles hot_files;
    Chore reviewing;

    std::mutex mutex;
    Runs runs;

    // Only Review uses these.
    std::set<std::string> served_groups;
    LakeStates reviewed_lakes;
    LakeFeed::Subscription subscription;
    Timer tick;
};

} // namespace stoker
