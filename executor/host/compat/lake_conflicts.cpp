#include "executor/host/compat/lake_conflicts.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_commit.hpp"
#include "executor/host/compat/lake_delete_files.hpp"
#include "executor/host/connections.hpp"

namespace stoker {

namespace {

//! Checks one table that the commit changed.
class TableCheck {
public:
    TableCheck(const LakeCommitInProgress &commit, TableId table, TableChange own)
        : commit(commit), table(table), own(own), first_own_file(commit.FirstOwnFile()),
          has_inlined_deletes(commit.HasTable(fmt::format("ducklake_inlined_delete_{}", table))) {}

    //! Its scans would give the file's rows twice.
    [[nodiscard]] bool LeavesTwoDeleteFiles() const {
        return own.deleted_files &&
               commit.Finds("FROM {m}delete_file ours JOIN {m}delete_file theirs USING (data_file_id) "
                            "WHERE ours.table_id = {0} AND ours.delete_file_id >= {1} AND theirs.end_snapshot IS NULL "
                            "AND theirs.delete_file_id >= {2} AND theirs.delete_file_id < {1}",
                            table, first_own_file, commit.read.next_file_id);
    }

    //! The rows would live on in the file that took its place.
    [[nodiscard]] bool LeavesDeletesOfEndedFile() const {
        return has_inlined_deletes && (own.inlined_delete || own.compacted) &&
               commit.Finds("FROM {m}inlined_delete_{0} i WHERE i.begin_snapshot > {1} AND NOT EXISTS (SELECT 1 FROM "
                            "{m}data_file f WHERE f.data_file_id = i.file_id AND f.end_snapshot IS NULL)",
                            table, commit.read.id);
    }

    //! A scan that meets a row both inlined and in a delete file applies no delete after it.
    [[nodiscard]] bool DeletesRowTwice() const {
        if (!has_inlined_deletes) {
            return false;
        }
        const auto rows =
            commit.Select("SELECT d.delete_file_id, i.row_id FROM {m}inlined_delete_{0} i JOIN {m}delete_file d "
                          "ON d.data_file_id = i.file_id WHERE i.begin_snapshot > {1} AND d.delete_file_id >= {2} "
                          "AND d.end_snapshot IS NULL AND coalesce(d.partial_max, d.begin_snapshot) > {1} "
                          "AND (i.begin_snapshot = {3}) <> (d.delete_file_id >= {4})",
                          table, commit.read.id, commit.read.next_file_id, commit.id, first_own_file);
        std::map<int64_t, std::vector<int64_t>> inlined;
        for (const auto &row : *rows) {
            inlined[row.GetValue<int64_t>(0)].push_back(row.GetValue<int64_t>(1));
        }
        return std::ranges::any_of(inlined,
                                   [&](const auto &file) { return MayDeleteAnyOf(commit, file.first, file.second); });
    }

    //! Finds from the metadata what DuckLake would have found in the snapshots that have expired.
    [[nodiscard]] bool HidesConflict() const {
        if (own.compacted || own.flushed) {
            return true;
        }
        if (!own.IsLoad() && !own.altered) {
            return false;
        }
        return WasDroppedOrAltered() || ((own.deleted_files || own.inlined_delete) && HadRowsChanged());
    }

private:
    [[nodiscard]] bool WasDroppedOrAltered() const {
        return !commit.Finds("FROM {m}table WHERE table_id = {0} AND (end_snapshot IS NULL OR end_snapshot = {1})",
                             table, commit.id) ||
               commit.Finds("FROM {m}column WHERE table_id = {0} AND (begin_snapshot BETWEEN {1} AND {2} "
                            "OR end_snapshot BETWEEN {1} AND {2})",
                            table, commit.read.id + 1, commit.id - 1);
    }

    [[nodiscard]] bool HadRowsChanged() const {
        const auto winners = fmt::format("BETWEEN {} AND {}", commit.read.id + 1, commit.id - 1);
        if (commit.Finds("FROM {m}data_file WHERE table_id = {0} AND data_file_id >= {1} AND data_file_id < {2}", table,
                         commit.read.next_file_id, first_own_file)) {
            return true;
        }
        if (!own.inlined_delete) {
            return false;
        }
        if (has_inlined_deletes &&
            commit.Finds("FROM {m}inlined_delete_{0} WHERE begin_snapshot {1}", table, winners)) {
            return true;
        }
        const auto names = commit.Select("SELECT table_name FROM {m}inlined_data_tables WHERE table_id = {0}", table);
        for (const auto &row : *names) {
            if (commit.Finds("FROM {0} WHERE end_snapshot {1}", commit.metadata.Table(row.GetValue<std::string>(0)),
                             winners)) {
                return true;
            }
        }
        return false;
    }

    const LakeCommitInProgress &commit;
    TableId table;
    TableChange own;
    int64_t first_own_file;
    bool has_inlined_deletes;
};

bool TakesUsedName(const LakeCommitInProgress &commit) {
    return commit.Finds(
        "FROM (SELECT schema_id, table_name AS name, begin_snapshot FROM {m}table WHERE end_snapshot IS "
        "NULL UNION ALL SELECT schema_id, view_name, begin_snapshot FROM {m}view WHERE end_snapshot IS "
        "NULL UNION ALL SELECT -1, schema_name, begin_snapshot FROM {m}schema WHERE end_snapshot IS "
        "NULL) n GROUP BY schema_id, lower(name) HAVING count(*) > 1 AND max(begin_snapshot) = {0}",
        commit.id);
}

} // namespace

LostRace::LostRace(const LakeCommitInProgress &commit) {
    const auto rows = commit.Select(
        "SELECT snapshot_id, coalesce(changes_made, '') AS changes FROM {m}snapshot_changes WHERE snapshot_id > {0}",
        commit.read.id);
    std::string theirs;
    for (const auto &row : *rows) {
        if (row.GetValue<int64_t>(0) == commit.id) {
            own = ParseCommitChanges(row.GetValue<std::string>(1));
        } else {
            theirs += row.GetValue<std::string>(1) + ',';
        }
    }
    winners = ParseCommitChanges(theirs);
    has_expired = static_cast<int64_t>(rows->RowCount()) != commit.id - commit.read.id;
}

std::optional<std::string> FindMissedConflict(const LakeCommitInProgress &commit, const LostRace &race) {
    // A refresh relies on conflicts to keep another process from doing the same work.
    if (race.has_expired && (IsBackground(commit.session) || TakesUsedName(commit))) {
        return "other transactions have committed since this one began, and their snapshots have expired";
    }
    for (const auto &[table, own] : race.own.tables) {
        const auto rival = race.winners.tables.find(table);
        const auto theirs = rival == race.winners.tables.end() ? TableChange() : rival->second;
        if (!race.has_expired && !theirs.MayEndFiles() && !theirs.inlined_delete) {
            continue;
        }
        const TableCheck check(commit, table, own);
        const auto conflict = [&](std::string_view what) {
            return fmt::format("attempting to change table with index \"{}\" - but another transaction has {}", table,
                               what);
        };
        if (race.has_expired && check.HidesConflict()) {
            return conflict("committed, and its snapshot has expired");
        }
        if (check.LeavesTwoDeleteFiles() || check.DeletesRowTwice()) {
            return conflict("deleted from the same file");
        }
        if ((own.compacted || theirs.compacted) && check.LeavesDeletesOfEndedFile()) {
            return conflict(own.compacted ? "deleted from it" : "compacted it");
        }
    }
    return std::nullopt;
}

} // namespace stoker
