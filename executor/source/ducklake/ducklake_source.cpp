#include "executor/source/ducklake/ducklake_source.hpp"

#include "common/log.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/commit_changes.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/ducklake/lake_delta.hpp"
#include "executor/source/ducklake/table_fittings.hpp"
#include "executor/source/ducklake/table_versions.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/source/table_reader.hpp"
#include "executor/storage/helper_threads.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

//! Up to this size a scan costs about as much as the commit that follows it.
constexpr int64_t MAX_ROWS_TO_HASH = 100'000;
//! DuckLake's DELETE holds each row's position in a tree, outside memory_limit.
constexpr int64_t MAX_ROWS_TO_DELETE = 100'000;
constexpr size_t SAMPLED_FILES = 8;

//! The first commit after `from` that has not expired and did such a thing to the table.
std::optional<int64_t> FirstCommit(const LakeTransaction &lake, const Version &from,
                                   const std::function<bool(const TableChange &)> &matters, bool is_stokers = false) {
    const auto commits = lake.Select(fmt::format("SELECT changes_made, snapshot_id FROM {} WHERE snapshot_id > {} "
                                                 "AND changes_made LIKE '%:{}%' {} ORDER BY snapshot_id",
                                                 lake.Metadata().Table("ducklake_snapshot_changes"), from.snapshot,
                                                 from.table_id, is_stokers ? "AND author = 'stoker'" : ""));
    for (const auto &row : *commits) {
        const auto changes = ParseCommitChanges(row.GetValue<std::string>(0)).tables;
        if (const auto change = changes.find(from.table_id); change != changes.end() && matters(change->second)) {
            return row.GetBaseValue(1).GetValue<int64_t>();
        }
    }
    return std::nullopt;
}

//! An insert raises next_row_id, a delete alone lowers the count, and an update raises rows_written.
bool CountsDiffer(const Version &from, const Version &to) {
    return from.identity != to.identity || from.columns != to.columns || from.next_row_id != to.next_row_id ||
           from.row_count != to.row_count || from.rows_written < to.rows_written;
}

bool IsGone(duckdb::FileSystem &files, const std::string &path) {
    try {
        // An object store's FileExists also says no when it cannot be reached, whereas a listing fails.
        return !files.FileExists(path) && (!duckdb::FileSystem::IsRemoteFile(path) || files.Glob(path + "*").empty());
    } catch (const std::exception &error) {
        if (IsInterrupt(error)) {
            throw;
        }
        LogFailure("could not tell whether a view's file is there", error);
        return false;
    }
}

} // namespace

ReadSet DuckLakeSource::VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) {
    return ReadTableVersions(context, tables);
}

bool DuckLakeSource::FeedShowsNoChange(const TableRef &table, const Version &from, const Version &to) const {
    const auto lake = feed.Find(std::string(LakeIdIn(table.database_id)));
    const auto *known = lake ? lake->tables.Find(to.table_id) : nullptr;
    return known && lake->snapshot_id >= to.snapshot && known->changed_snapshot <= from.snapshot;
}

bool DuckLakeSource::MayHideUpdate(const LakeTransaction &lake, const TableRef &table, Version predicted,
                                   const Version &to) const {
    // A rewrite would have lowered rows_written to the count of rows.
    const bool is_unrewritten = to.rows_written == predicted.rows_written && to.rows_written > to.row_count;
    if (is_unrewritten || to.newest_row <= predicted.snapshot + 1) {
        return false;
    }
    predicted.snapshot = FirstCommit(lake, predicted, &TableChange::IsLoad, true).value_or(predicted.snapshot);
    return to.newest_row > predicted.snapshot && !FeedShowsNoChange(table, predicted, to);
}

Change DuckLakeSource::Between(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                               const Version &to, bool is_stored_beside) {
    // Before the counts, which also move when a view is refilled with the rows that it had.
    if (from.content && to.content) {
        return from.content == to.content ? Change::NONE : Change::MODIFIED;
    }
    const LakeTransaction lake(context, table.database);
    if (from.identity.empty()) {
        const bool is_changed = from.table_id != to.table_id || FirstCommit(lake, from, &TableChange::IsLoad);
        return is_changed ? Change::MODIFIED : Change::UNKNOWN;
    }
    if (CountsDiffer(from, to)) {
        return Change::MODIFIED;
    }
    if (!from.snapshot_time) {
        return MayHideUpdate(lake, table, from, to) ? Change::UNKNOWN : Change::NONE;
    }
    if (from.snapshot == to.snapshot && from.snapshot_time == to.snapshot_time) {
        return Change::NONE;
    }
    // After a restore, other commits can reach the same counts.
    const auto is_same_history = is_stored_beside ? true
                                                  : feed.Contains(std::string(LakeIdIn(table.database_id)),
                                                                  {from.snapshot, *from.snapshot_time}, {});
    if (is_same_history == false) {
        return Change::MODIFIED;
    }
    // Without transactions, whoever read the table during a flush saw other rows.
    if (!lake.Metadata().HasTransactions() && FirstCommit(lake, from, &TableChange::MayEndFiles)) {
        return Change::UNKNOWN;
    }
    if (to.newest_row <= from.snapshot || FeedShowsNoChange(table, from, to)) {
        return is_same_history ? Change::NONE : Change::UNKNOWN;
    }
    // A rewrite dates old rows anew and resets rows_written, and so can hide an update that was inlined.
    return FirstCommit(lake, from, &TableChange::inlined_insert) ? Change::MODIFIED : Change::UNKNOWN;
}

FirstChange DuckLakeSource::FirstChangeAfter(const TableRef &table, const Version &version) const {
    const auto lake = feed.Find(std::string(LakeIdIn(table.database_id)));
    if (!lake || lake->snapshot_id < version.snapshot) {
        return {.is_known = false};
    }
    const auto *name = lake->names.Find(table.schema, table.name);
    const auto *present = name ? lake->tables.Find(name->id) : nullptr;
    const bool is_replaced = !present || name->id != version.table_id;
    if (!is_replaced && present->changed_snapshot <= version.snapshot) {
        return {};
    }
    // A change that loaded no rows altered, replaced or dropped the table.
    const auto other_change = !present      ? version.snapshot + 1
                              : is_replaced ? present->named_snapshot
                                            : present->changed_snapshot;
    for (auto commit = lake->commits.LowerBound(version.snapshot + 1); commit != lake->commits.end(); ++commit) {
        const bool is_loaded = std::ranges::count(commit->second.loaded_tables, version.table_id) > 0;
        if (is_loaded || commit->first >= other_change) {
            // After expiry, `changed_snapshot` is only a bound.
            const bool is_certain = is_loaded || is_replaced || lake->commits.Find(version.snapshot + 1);
            return is_certain ? FirstChange{commit->second.time} : FirstChange{.is_known = false};
        }
    }
    return {.is_known = false};
}

bool DuckLakeSource::NeedsContent(const Version &version) const {
    return version.row_count <= MAX_ROWS_TO_HASH;
}

std::string DuckLakeSource::ObstacleToDelta(duckdb::ClientContext &, const TableRef &table, const Version &from,
                                            const Version &to) {
    if (from.identity != to.identity || !from.snapshot_time) {
        return fmt::format("{} has been replaced", table.Display());
    }
    return from.columns == to.columns ? "" : fmt::format("the columns of {} have changed", table.Display());
}

std::unique_ptr<TableDelta> DuckLakeSource::OpenDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                      const Version &from, const Version &to) {
    return std::make_unique<LakeDelta>(
        context, table,
        LakeDelta::Origin{to.table_id, from.snapshot, from.snapshot_time.value(), to.row_count - from.row_count});
}

std::optional<std::string> DuckLakeSource::EarlierRowsSql(duckdb::ClientContext &context, const TableRef &table,
                                                          const Version &from) {
    const LakeTransaction lake(context, table.database);
    const auto first_load = FirstCommit(lake, from, &TableChange::IsLoad);
    // Its first change is that load, or else its replacement. It must have had its present name until then.
    const auto before = lake.Select(fmt::format(
        "SELECT max(s.snapshot_id) FROM {} s JOIN {} t ON t.begin_snapshot <= s.snapshot_id WHERE t.table_id = {} "
        "AND lower(t.table_name) = lower({}) AND s.snapshot_id < least(t.end_snapshot, {})",
        lake.Metadata().Table("ducklake_snapshot"), lake.Metadata().Table("ducklake_table"), from.table_id,
        QuoteString(table.name), first_load ? std::to_string(*first_load) : "NULL"));
    const auto snapshot = before->GetValue(0, 0);
    if (snapshot.IsNull()) {
        return std::nullopt;
    }
    return fmt::format("{} AT (VERSION => {})", table.Sql(), snapshot.GetValue<int64_t>());
}

std::optional<Version> DuckLakeSource::Predict(const Version &before, int64_t row_count) const {
    return Version{.identity = before.identity,
                   .columns = before.columns,
                   .table_id = before.table_id,
                   .row_count = row_count,
                   .next_row_id = before.next_row_id + row_count,
                   .rows_written = before.rows_written + row_count,
                   .snapshot = before.snapshot};
}

bool DuckLakeSource::IsCostlyToEmpty(const Version &version) const {
    return version.row_count > MAX_ROWS_TO_DELETE;
}

bool DuckLakeSource::HasLostFiles(duckdb::ClientContext &context, const TableRef &table, bool is_thorough) {
    auto entry = FindTableEntry(context, table);
    if (!entry) {
        return false;
    }
    std::vector<std::string> paths;
    for (const auto &file : TableReader(context, *entry).ListFiles()) {
        if (!file.IsInlined()) {
            paths.push_back(file.info.path);
        }
    }
    // A clean-up takes the files of one commit, and DuckLake's names sort by the time of writing.
    std::ranges::sort(paths, {}, [](std::string_view path) { return path.substr(path.rfind('/') + 1); });
    if (!is_thorough && paths.size() > SAMPLED_FILES) {
        paths.erase(paths.begin() + SAMPLED_FILES / 2, paths.end() - SAMPLED_FILES / 2);
    }
    auto &files = duckdb::FileSystem::GetFileSystem(context);
    const bool is_remote = !paths.empty() && duckdb::FileSystem::IsRemoteFile(paths.back());
    std::atomic<bool> is_lost = false;
    const auto check = [&](size_t place) {
        if (!is_lost && IsGone(files, paths[place])) {
            is_lost = true;
        }
    };
    ForEachInParallel(paths.size(), is_remote ? SAMPLED_FILES : 1, check, WorkFor::BACKGROUND);
    return is_lost;
}

TableFittings DuckLakeSource::FittingsOf(duckdb::ClientContext &context, const TableRef &table,
                                         const std::vector<std::string> &dropped_columns) {
    const auto table_id = ReadTableVersions(context, {table}).at(table.Key()).table_id;
    return ReadTableFittings(LakeTransaction(context, table.database), table, table_id, dropped_columns);
}

} // namespace stoker
