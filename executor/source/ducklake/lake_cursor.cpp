#include "executor/source/ducklake/lake_cursor.hpp"

#include "executor/source/ducklake/lake_reading.hpp"

#include <algorithm>
#include <atomic>

namespace stoker {

namespace {

//! One table while a reading is applied to it.
struct TableEdit {
    LakeTable table;
    bool files_differ = false;
    //! The last commit that both flushed and deleted. That is how a flush looks, but it may hide a real DELETE.
    std::optional<SnapshotId> doubtful_flush;
    bool rows_were_deleted = false;
};

class Advancer {
public:
    Advancer(LakeCursor start, const LakeReading &reading)
        : before(std::move(start)), after(before), reading(reading) {}

    LakeCursor Run() {
        ApplyCommits();
        ApplyTables();
        ApplyChanges();
        for (const auto &row : reading.files) {
            AddFile(row);
        }
        for (const auto id : reading.relisted_tables) {
            Edit(id);
        }
        for (auto &[id, edit] : edits) {
            if (reading.is_whole || reading.relisted_tables.contains(id)) {
                RemoveEndedFiles(edit);
            }
            Finish(id, edit);
        }
        return after;
    }

private:
    void ApplyCommits() {
        auto &state = after.state;
        for (const auto &commit : reading.commits) {
            if (commit.id != state.snapshot_id + 1) {
                last_unseen_commit = commit.id - 1;
            }
            state.definitions_snapshot =
                commit.changes.changed_macros ? commit.id : std::max(state.definitions_snapshot, last_unseen_commit);
            LakeCommit summary{commit.time, commit.group, {}, {}};
            for (const auto &[id, change] : commit.changes.tables) {
                if (change.IsLoad()) {
                    summary.loaded_tables.push_back(id);
                }
                if (change.GainsAndLosesRows()) {
                    summary.updated_tables.push_back(id);
                }
            }
            state.commits.Set(commit.id, std::move(summary));
            state.snapshot_id = commit.id;
            state.snapshot_time = commit.time;
            state.schema_version = commit.schema_version;
            after.next_file_id = commit.next_file_id;
        }
        while (state.commits.size() > LakeState::MAX_COMMITS) {
            state.commits.Erase(state.commits.begin()->first);
        }
    }

    void ApplyTables() {
        for (const auto id : reading.names.dropped) {
            Drop(id);
        }
        for (const auto &row : reading.tables) {
            const auto *known = before.state.tables.Find(row.id);
            auto &table = edits[row.id].table;
            table = known ? *known : LakeTable();
            table.named_snapshot = row.named_snapshot;
            table.changed_snapshot = std::max({table.changed_snapshot, row.named_snapshot, last_unseen_commit});
            table.inlined_delete_snapshot = std::max(table.inlined_delete_snapshot, last_unseen_commit);
            after.directories.Set(row.id, row.path.Under(row.schema_path.Under(after.state.data_path)));
        }
        if (reading.is_whole) {
            for (const auto &[id, table] : before.state.tables) {
                if (!edits.contains(id)) {
                    Drop(id);
                }
            }
        }
    }

    void Drop(TableId id) {
        after.state.tables.Erase(id);
        after.directories.Erase(id);
    }

    //! Null for a view, or a table that has been dropped since.
    TableEdit *Edit(TableId id) {
        if (const auto edit = edits.find(id); edit != edits.end()) {
            return &edit->second;
        }
        const auto *table = after.state.tables.Find(id);
        return table ? &edits.emplace(id, TableEdit{*table}).first->second : nullptr;
    }

    void ApplyChanges() {
        for (const auto &commit : reading.commits) {
            for (const auto &[id, change] : commit.changes.tables) {
                auto *edit = Edit(id);
                if (!edit) {
                    continue;
                }
                edit->table.touched_snapshot = commit.id;
                if (change.inlined_delete) {
                    edit->table.inlined_delete_snapshot = std::max(commit.id, last_unseen_commit);
                }
                // Without transactions, whoever read the table during a flush saw other rows.
                if (change.IsLoad() || change.altered || (change.flushed && !before.metadata.HasTransactions())) {
                    edit->table.changed_snapshot = std::max(edit->table.changed_snapshot, commit.id);
                } else if (change.deleted_files) {
                    edit->doubtful_flush = commit.id;
                }
            }
        }
    }

    void AddFile(const LakeReading::File &row) {
        auto *edit = Edit(row.table);
        if (!edit) {
            return;
        }
        auto file = row.file;
        file.path = StoredPath{file.path, row.path_is_relative}.Under(*after.directories.Find(row.table));
        auto &files = file.data_file_id ? edit->table.delete_files : edit->table.data_files;
        const auto *known = files.Find(file.id);
        if (known && known->path == file.path) {
            // Only a partition column's name can have changed.
            if (known->partition != file.partition) {
                auto renamed = *known;
                renamed.partition = std::move(file.partition);
                files.Set(file.id, std::move(renamed));
            }
            return;
        }
        Attribute(row, file);
        edit->files_differ = true;
        edit->rows_were_deleted |= file.data_file_id && row.dated > edit->table.changed_snapshot;
        edit->table.size_bytes += file.size_bytes - (known ? known->size_bytes : 0);
        files.Set(row.file.id, std::move(file));
    }

    //! Finds the file's commit by its id, since maintenance back-dates the files that it writes.
    void Attribute(const LakeReading::File &row, LakeFile &file) const {
        const auto commit = std::ranges::upper_bound(reading.commits, file.id, {}, &LakeReading::Commit::next_file_id);
        if (commit == reading.commits.end() || file.id < before.next_file_id) {
            file.commit_snapshot = after.state.snapshot_id;
            file.commit_time = after.state.snapshot_time;
            return;
        }
        file.commit_snapshot = commit->id;
        file.commit_time = commit->time;
        const auto previous = commit == reading.commits.begin() ? before.state.snapshot_id : commit[-1].id;
        if (previous + 1 == commit->id || row.dated == commit->id) {
            const auto change = commit->changes.tables.find(row.table);
            file.writer_group = commit->group;
            file.is_compaction_output =
                row.dated < commit->id || (change != commit->changes.tables.end() && change->second.compacted);
        }
    }

    void RemoveEndedFiles(TableEdit &edit) const {
        for (auto *files : {&edit.table.data_files, &edit.table.delete_files}) {
            const auto listed = *files;
            for (const auto &[id, file] : listed) {
                if (!reading.live_files.contains(id)) {
                    edit.files_differ = true;
                    edit.rows_were_deleted |= !file.data_file_id;
                    edit.table.size_bytes -= file.size_bytes;
                    files->Erase(id);
                }
            }
        }
    }

    void Finish(TableId id, TableEdit &edit) {
        auto &table = edit.table;
        const auto cursor = before.state.snapshot_id;
        // Another change in the same reading may have hidden the signs of a DELETE.
        if (edit.doubtful_flush && (edit.rows_were_deleted || table.changed_snapshot > cursor)) {
            table.changed_snapshot = std::max(table.changed_snapshot, *edit.doubtful_flush);
        }
        // No commit accounts for the difference: one landed behind the cursor, which expiry makes possible.
        if (edit.files_differ && std::max(table.touched_snapshot, table.changed_snapshot) <= cursor) {
            table.changed_snapshot = after.state.snapshot_id;
        }
        table.touched_snapshot = std::max(table.touched_snapshot, table.changed_snapshot);
        const auto *known = after.state.tables.Find(id);
        if (!known || *known != table) {
            after.state.tables.Set(id, std::move(table));
        }
    }

    const LakeCursor before;
    LakeCursor after;
    const LakeReading &reading;
    //! Expired, or too far back to be read. It may have changed any table.
    SnapshotId last_unseen_commit = 0;
    std::map<TableId, TableEdit> edits;
};

} // namespace

LakeCursor Advance(LakeCursor cursor, const LakeReading &reading) {
    if (reading.starts_over) {
        static std::atomic<uint64_t> last_epoch{0};
        cursor.state.epoch = ++last_epoch;
        cursor.state.snapshot_id = -1;
        cursor.state.definitions_snapshot = 0;
        cursor.state.tables = {};
        cursor.state.commits = {};
        cursor.next_file_id = 0;
        cursor.directories = {};
    }
    return Advancer(std::move(cursor), reading).Run();
}

} // namespace stoker
