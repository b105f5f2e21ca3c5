#include "executor/source/ducklake/lake_history.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <fmt/ranges.h>

namespace stoker {
namespace {

[[noreturn]] void ThrowExpired() {
    throw std::runtime_error("the snapshot that it last read has expired");
}

} // namespace

std::string FileNameIn(const std::string &path) {
    return path.substr(path.find_last_of('/') + 1);
}

LakeHistory::LakeHistory(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, int64_t table_id)
    : lake(context, table.ParentCatalog().GetAttached()), now(lake.Snapshot().id), table_id(table_id) {}

void LakeHistory::RequireSnapshot(int64_t snapshot, TimePoint commit_time) const {
    const auto time = lake.CommitTime(snapshot);
    if (!time) {
        ThrowExpired();
    }
    if (*time != commit_time) {
        throw std::runtime_error("a lake that it reads has been restored");
    }
}

int64_t LakeHistory::LastChangeBy(int64_t snapshot) const {
    return Number(fmt::format("SELECT max(snapshot_id) FROM {} WHERE snapshot_id <= {} AND "
                              "(changes_made || ',') LIKE '%:{},%'",
                              Table("snapshot_changes"), snapshot, table_id));
}

// Deletes are told by their files' ids, since DuckLake dates them back.
std::map<std::string, FileFacts> LakeHistory::FilesSince(int64_t snapshot) const {
    auto deleted_from = fmt::format("SELECT data_file_id FROM {} WHERE table_id = {} AND delete_file_id >= "
                                    "(SELECT next_file_id FROM {} WHERE snapshot_id = {})",
                                    Table("delete_file"), table_id, Table("snapshot"), snapshot);
    if (const auto inlined = fmt::format("inlined_delete_{}", table_id); lake.HasTable("ducklake_" + inlined)) {
        deleted_from +=
            fmt::format(" UNION SELECT file_id FROM {} WHERE begin_snapshot > {}", Table(inlined), snapshot);
    }
    const auto result = lake.Select(fmt::format(
        "SELECT path, record_count, partial_max, CASE WHEN data_file_id IN ({}) THEN 1 ELSE 0 END AS d, "
        "begin_snapshot, end_snapshot FROM {} WHERE table_id = {} AND (end_snapshot IS NULL OR end_snapshot > {})",
        deleted_from, Table("data_file"), table_id, snapshot));
    std::map<std::string, FileFacts> files;
    for (const auto &row : result->Collection().Rows()) {
        const auto [entry, is_first] = files.try_emplace(FileNameIn(row.GetValue(0).ToString()));
        auto &facts = entry->second;
        facts.is_new = is_first && NumberIn(row.GetValue(4)) > snapshot;
        facts.is_unsettled = !is_first || !row.GetValue(5).IsNull();
        facts.row_count = std::max(facts.row_count, row.GetValue(1).GetValue<uint32_t>());
        facts.last_stamp = std::max(facts.last_stamp, NumberIn(row.GetValue(2)));
        facts.has_new_deletes = facts.has_new_deletes || NumberIn(row.GetValue(3)) != 0;
    }
    return files;
}

bool LakeHistory::HasInlinedChanges(const std::vector<ListedFile> &listed, int64_t snapshot) const {
    std::vector<std::string> counts;
    for (const auto &file : listed) {
        if (file.IsInlined()) {
            counts.push_back(fmt::format("(SELECT count(*) FROM {0} WHERE begin_snapshot > {1} OR end_snapshot > {1})",
                                         lake.Metadata().Table(file.info.path), snapshot));
        }
    }
    return !counts.empty() && Number(fmt::format("SELECT {} AS changed", fmt::join(counts, " + "))) > 0;
}

int64_t LakeHistory::Number(const std::string &select) const {
    const auto result = lake.Select(select);
    if (result->RowCount() != 1 || result->GetValue(0, 0).IsNull()) {
        ThrowExpired();
    }
    return NumberIn(result->GetValue(0, 0));
}

} // namespace stoker
