#pragma once

#include "executor/warmup/job_run.hpp"
#include "executor/warmup/load_cursor.hpp"

namespace stoker {

//! An event-driven job's work for one cache. It owes what each commit adds, and what the cache has since lost.
//! How far it got is noted in the cache's directory, so that a wipe forgets that too.
class LoadRun final : public JobRun {
public:
    using JobRun::JobRun;

    static std::string NoteName(const JobDefinition &job);

    void Review(const LakeSurvey &lakes, CacheSurvey &caches, const std::stop_token &stop) override;

private:
    struct Followed {
        LoadCursor cursor;
        //! Every file wanted by this commit has been warm, even if it is gone now.
        SnapshotId warmed_through = -1;
        //! The note goes no further, so that a commit to other tables does not rewrite it.
        SnapshotId last_wanted = 0;
    };

    //! While this stays equal, what was warm still is.
    struct CacheState {
        uint64_t epoch = 0;
        uint64_t usable_bytes = 0;
        bool holds_local_files = false;

        bool operator==(const CacheState &) const = default;
    };

    bool FollowLakes(const LakeStates &states);
    void Leave(const std::string &lake_id, Followed &lake);
    void Apply(const std::string &lake_id, const LoadChanges &changes, SnapshotId warmed_through);
    bool AuditIfDue(CacheSurvey::Reading cache, bool is_urgent, const std::stop_token &stop);
    void Audit(const WantedFile &wanted, bool must_fit, uint64_t &room_bytes);
    void NoteProgress();
    void ReadNote();
    void WriteNote();
    [[nodiscard]] bool IsCacheable(const FileKey &file) const;

    void OnFileGone(const OwedFile &file) override;
    bool OnFailure(const OwedFile &, const std::string &) override { return true; }
    void Complete(JobProgress &posted) override;

    // Only Review uses these.
    std::map<std::string, Followed> followed;
    bool has_read_note = false;
    std::string note;
    Duration next_note_at{0};
    std::optional<CacheState> audited;
    uint64_t last_free_bytes = 0;
    bool wants_audit = false;
    bool has_unaudited_lake = false;
    Duration next_audit_at{0};
};

} // namespace stoker
