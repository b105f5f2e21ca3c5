#pragma once

#include "executor/cache/bandwidth_limit.hpp"
#include "executor/scheduler/scheduler.hpp"
#include "executor/warmup/file_queue.hpp"
#include "executor/warmup/job_progress.hpp"
#include "executor/warmup/lake_files.hpp"
#include "executor/warmup/warm_up_services.hpp"

#include <memory>
#include <mutex>

namespace stoker {

class BlockCache;
class ProgressBoard;
struct WarmOutcome;

//! A cache's state, read at most once in a review of all jobs, since it asks the disk.
class CacheSurvey {
public:
    struct Reading {
        uint64_t epoch = 0;
        uint64_t free_bytes = 0;
    };

    Reading Of(BlockCache &cache);

private:
    std::map<const BlockCache *, Reading> readings;
};

//! One job's work for one cache in this process. This half fetches what is owed, in the job's pool, and tries again
//! after a failure. A subclass decides what is owed. Thread-safe.
class JobRun : public std::enable_shared_from_this<JobRun> {
public:
    struct Setup {
        WarmUpServices services;
        ProgressBoard &board;
        std::shared_ptr<const JobDefinition> job;
        //! The job's target, or the standby of that target.
        std::string group;
        std::shared_ptr<BlockCache> cache;
        //! Asks for a Review soon. Safe under any lock.
        std::function<void()> request_review;
    };

    explicit JobRun(Setup setup);
    virtual ~JobRun() = default;

    //! Someone waits for the job, so whatever was put off is due now, or at the next Review.
    void Hasten();
    //! Works out what is owed, if something calls for that. It may ask the disk about every file. One call at a time.
    virtual void Review(const LakeSurvey &lakes, CacheSurvey &caches, const std::stop_token &stop) = 0;
    //! Final. It posts nothing more, and its downloads end soon.
    void Stop();

    const Setup setup;

protected:
    //! All that follows needs `mutex`.
    [[nodiscard]] OwedFile Owe(const ChosenFile &chosen, Need need, SnapshotId snapshot) const;
    void Request(const OwedFile &file);
    void CountAsWarm(const OwedFile &file);
    //! For a file that is no longer wanted. Gives it back if it was pending.
    std::optional<OwedFile> Withdraw(const FileAddress &address);
    //! Starts what can start and posts the progress. Call it after every change.
    void Proceed();
    [[nodiscard]] Task NewTask(std::string kind) const;
    //! True if that is a change.
    bool SetLakeTrouble(std::string trouble);

    //! A download failed because the file has left its lake. It is still taken, and is not tried again.
    virtual void OnFileGone(const OwedFile &file) = 0;
    //! True if the file should be tried again.
    virtual bool OnFailure(const OwedFile &file, const std::string &error) = 0;
    //! A file was skipped because no copy of it could be trusted.
    virtual void OnUncacheable(const std::string &) {}
    //! Adds the subclass's facts to the queue's.
    virtual void Complete(JobProgress &posted) = 0;
    virtual void OnStop() {}

    mutable std::mutex mutex;
    bool stopped = false;
    bool is_awaited = false;
    FileQueue queue;
    //! The fields that no other member gives.
    JobProgress progress;
    std::string lake_trouble;

private:
    struct Batch;

    void Submit(Lane lane);
    TaskOutcome Fetch(Batch &batch, const std::stop_token &stop);
    void OnBatchEnd(Batch &batch, const TaskRecord &record);
    void Settle(const OwedFile &file, const WarmOutcome &outcome);
    void Fail(const OwedFile &file, const std::string &error);
    void Post();

    std::optional<BandwidthLimit> bandwidth;
    std::array<TaskHandle, 2> tasks;
    Timer retry_timer;
    //! When new files keep failing the store is down, and the whole job backs off rather than try each one.
    uint32_t first_failures_in_a_row = 0;
    Duration paused_until{0};
    std::string download_error;
    //! Why, for each file that is skipped for that.
    std::map<FileAddress, std::string> uncacheable;
    //! The pending files that were dropped while they were being warmed. Only a second time counts as a failure.
    std::set<FileAddress> once_removed;
    bool failed_again = false;
    std::optional<TimePoint> trouble_since;
};

} // namespace stoker
