#include "executor/warmup/load_cursor.hpp"

#include <algorithm>

namespace stoker {

LoadCursor::LoadCursor(std::shared_ptr<const JobDefinition> given, const std::string &lake_id, Entries entries)
    : job(std::move(given)), entries(std::move(entries)) {
    if (const auto known = std::ranges::find(job->lakes, lake_id, &JobLake::id); known != job->lakes.end()) {
        start = known->snapshot_id;
    }
}

bool LoadCursor::Continues(const LakeState &next) const {
    return lake && lake->epoch == next.epoch && lake->alias == next.alias;
}

void LoadCursor::Rewind() {
    lake = nullptr;
    chosen_tables = 0;
}

LoadChanges LoadCursor::Advance(std::shared_ptr<const LakeState> next) {
    if (start && next->snapshot_id < counted_through) {
        // Restored from a backup: the ids after this one will be new commits.
        start = std::min(*start, next->snapshot_id);
    }
    const auto before = std::exchange(lake, std::move(next));
    std::set<TableId> touched;
    if (before) {
        Diff(before->names, lake->names, [&](const LakeName *old_name, const LakeName *new_name) {
            touched.insert((new_name ? new_name : old_name)->id);
        });
        Diff(before->tables, lake->tables,
             [&](TableId id, const LakeTable *, const LakeTable *) { touched.insert(id); });
    } else {
        for (const LakeName *name : ChosenTables(*job, IdentityOf(*lake), lake->names)) {
            touched.insert(name->id);
        }
    }
    LoadChanges changes;
    const LakeState empty;
    for (const TableId id : touched) {
        AdvanceTable(id, before ? *before : empty, changes);
    }
    std::ranges::sort(changes.added, std::greater(), [](const WantedFile &file) { return file.chosen.file->id; });
    changes.skipped_commits = CountSkippedCommits();
    return changes;
}

std::vector<WantedFile> LoadCursor::WantedFiles() const {
    std::vector<WantedFile> files;
    for (const auto &chosen : lake ? ChosenFiles(*job, *lake) : std::vector<ChosenFile>()) {
        if (const auto wanted = Want(chosen)) {
            files.push_back(*wanted);
        }
    }
    return files;
}

void LoadCursor::AdvanceTable(TableId id, const LakeState &before, LoadChanges &changes) {
    const LakeName *old_name = ChosenName(before, id);
    const LakeName *new_name = ChosenName(*lake, id);
    const LakeTable *old_table = old_name ? before.tables.Find(id) : nullptr;
    const LakeTable *new_table = new_name ? lake->tables.Find(id) : nullptr;
    chosen_tables = chosen_tables + (new_table ? 1 : 0) - (old_table ? 1 : 0);
    const auto on_ended = [&](const LakeFile &file) { changes.ended.push_back(file.id); };
    if (!new_table) {
        entries.erase(id);
        DiffFiles(old_table, nullptr, on_ended, nullptr);
        return;
    }
    const auto partitions = ChosenPartitions(*job, IdentityOf(*lake), *new_name);
    if (old_table && partitions != ChosenPartitions(*job, IdentityOf(before), *old_name)) {
        DiffFiles(std::exchange(old_table, nullptr), nullptr, on_ended, nullptr);
    }
    if (old_table && old_table->named_snapshot != new_table->named_snapshot) {
        entries.try_emplace(id, old_table->named_snapshot);
    }
    DiffFiles(old_table, new_table, on_ended, [&](const LakeFile &file) {
        const auto wanted = Want({lake.get(), id, new_table, &file});
        if (wanted && InAnyPartition(*new_table, file, partitions)) {
            changes.added.push_back(*wanted);
        }
    });
}

uint64_t LoadCursor::CountSkippedCommits() {
    const SnapshotId first = std::exchange(counted_through, lake->snapshot_id) + 1;
    if (!job->source) {
        return 0;
    }
    return std::ranges::count_if(lake->commits.LowerBound(first), lake->commits.end(), [&](const auto &entry) {
        const LakeCommit &commit = entry.second;
        return commit.group != *job->source && !PrecedesJob(entry.first, commit.time) &&
               std::ranges::any_of(commit.loaded_tables, [&](TableId id) { return ChosenName(*lake, id) != nullptr; });
    });
}

const LakeName *LoadCursor::ChosenName(const LakeState &state, TableId id) const {
    const LakeName *name = state.names.FindById(id);
    return name && ChoosesTable(*job, IdentityOf(state), *name) ? name : nullptr;
}

bool LoadCursor::PrecedesJob(SnapshotId snapshot, TimePoint time) const {
    return start ? snapshot <= *start : time < job->created_at;
}

std::optional<WantedFile> LoadCursor::Want(const ChosenFile &chosen) const {
    const LakeFile &file = *chosen.file;
    const auto entry = entries.find(chosen.table_id);
    const SnapshotId named = entry == entries.end() ? chosen.table->named_snapshot : entry->second;
    const SnapshotId entered = job->IsWholeGroup() || (start && named <= *start) ? 0 : named;
    if (PrecedesJob(file.commit_snapshot, file.commit_time) || file.commit_snapshot < entered) {
        return job->backfill ? std::optional(WantedFile{chosen, Need::BACKFILL, entered}) : std::nullopt;
    }
    if (job->source && file.writer_group && file.writer_group != job->source && !file.is_compaction_output) {
        return std::nullopt;
    }
    return WantedFile{chosen, Need::LOAD, file.commit_snapshot};
}

} // namespace stoker
