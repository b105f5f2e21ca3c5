#pragma once

#include "executor/warmup/file_queue.hpp"
#include "executor/warmup/lake_files.hpp"

namespace stoker {

struct WantedFile {
    ChosenFile chosen;
    Need need = Need::LOAD;
    //! The commit from which the job has wanted it. Zero for what came before the job.
    SnapshotId snapshot = 0;
};

struct LoadChanges {
    //! Newest first.
    std::vector<WantedFile> added;
    //! Files of chosen tables that have left the lake or the job's choice.
    std::vector<FileId> ended;
    uint64_t skipped_commits = 0;
};

//! Where an event-driven job stands in one lake, and the rule for which of its files the job wants. Does no I/O.
class LoadCursor {
public:
    //! By table, the commit at which it entered the job's choice, for those that were renamed within it afterwards.
    using Entries = std::map<TableId, SnapshotId>;

    LoadCursor(std::shared_ptr<const JobDefinition> job, const std::string &lake_id, Entries entries);

    //! Whether Advance can go from here to `next`. If not, Rewind first.
    [[nodiscard]] bool Continues(const LakeState &next) const;
    //! The next Advance finds every file new.
    void Rewind();
    //! Costs what changed. The result points into `next`.
    LoadChanges Advance(std::shared_ptr<const LakeState> next);
    //! Newest first.
    [[nodiscard]] std::vector<WantedFile> WantedFiles() const;

    //! Null when rewound.
    [[nodiscard]] const LakeState *Lake() const { return lake.get(); }
    [[nodiscard]] bool HasTables() const { return chosen_tables > 0; }
    [[nodiscard]] const Entries &TableEntries() const { return entries; }

private:
    void AdvanceTable(TableId id, const LakeState &before, LoadChanges &changes);
    uint64_t CountSkippedCommits();
    [[nodiscard]] const LakeName *ChosenName(const LakeState &state, TableId id) const;
    [[nodiscard]] bool PrecedesJob(SnapshotId snapshot, TimePoint time) const;
    [[nodiscard]] std::optional<WantedFile> Want(const ChosenFile &chosen) const;

    const std::shared_ptr<const JobDefinition> job;
    //! Where the lake stood when the job was created, if it was attached then.
    std::optional<SnapshotId> start;
    Entries entries;
    std::shared_ptr<const LakeState> lake;
    size_t chosen_tables = 0;
    SnapshotId counted_through = -1;
};

} // namespace stoker
