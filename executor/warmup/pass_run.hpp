#pragma once

#include "executor/warmup/job_run.hpp"

namespace stoker {

class HotFiles;

//! A one-time or periodic job's work for one cache. Each pass lists its files afresh, fetches them, and checks that
//! they are all still there.
class PassRun final : public JobRun {
public:
    PassRun(Setup setup, HotFiles &hot_files);

    void Review(const LakeSurvey &lakes, CacheSurvey &caches, const std::stop_token &stop) override;

private:
    enum class Phase { RESTING, LISTING, LISTED, FETCHING };

    struct Pass {
        std::vector<FileKey> files;
        //! What a wait or a first pass needs: it makes the job settled.
        bool settles = false;
        uint64_t left_out_bytes = 0;
        std::optional<Duration> failing_since;
        //! Why it gave up, or empty.
        std::string failure;
    };

    struct Missing {
        uint64_t bytes = 0;
        uint64_t disk_bytes = 0;
    };

    void SubmitListing();
    void OnListingEnd(const TaskRecord &record);
    void List(const std::stop_token &stop);
    std::vector<ChosenFile> Choose(const LakeStates &states, const std::stop_token &stop);
    void Begin(const std::vector<ChosenFile> &files);
    void ScheduleNextPass();
    [[nodiscard]] Missing MissingAfter(const Pass &ended) const;
    //! The present pass does not count, and another follows it at once.
    void Repeat();
    void Finish(uint64_t missing_bytes);

    void OnFileGone(const OwedFile &file) override;
    bool OnFailure(const OwedFile &file, const std::string &error) override;
    void OnUncacheable(const std::string &error) override { pass.failure = error; }
    void Complete(JobProgress &posted) override;
    void OnStop() override;

    HotFiles &hot_files;
    Phase phase = Phase::RESTING;
    bool is_due = true;
    Duration next_look_at{0};
    Pass pass;
    TaskHandle listing;
    Timer next_pass;
};

} // namespace stoker
