#include "executor/source/table_history.hpp"

#include "executor/host/compat/lake_transaction.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace stoker {

bool TableHistory::HasBeenSorted() const {
    const LakeTransaction lake(context, table.catalog.GetAttached());
    const auto orders = lake.Select(fmt::format("SELECT sort_id FROM {} WHERE table_id = {}",
                                                lake.Metadata().Table("ducklake_sort_info"), table_id));
    return orders->RowCount() > 0;
}

std::optional<bool> TableHistory::HasBeenUpdated() const {
    const auto [known, is_whole] = Read(0);
    const bool shows_update = std::ranges::any_of(known, &TableChange::GainsAndLosesRows);
    return shows_update || is_whole ? std::optional(shows_update) : std::nullopt;
}

bool TableHistory::MayHideMerge(SnapshotId after) const {
    const auto [known, is_whole] = Read(after);
    const auto merge = std::ranges::find_if(known, &TableChange::merged);
    const auto moves_rows = [](const TableChange &change) { return change.compacted || change.GainsAndLosesRows(); };
    return !is_whole || (merge != known.end() && std::any_of(merge + 1, known.end(), moves_rows));
}

TableHistory::Commits TableHistory::Read(SnapshotId after) const {
    const LakeTransaction lake(context, table.catalog.GetAttached());
    const auto &metadata = lake.Metadata();
    // A rename gives the table a new row, but not its columns.
    const auto created = lake.Select(fmt::format("SELECT min(begin_snapshot) AS created FROM {} WHERE table_id = {}",
                                                 metadata.Table("ducklake_column"), table_id))
                             ->GetValue(0, 0);
    after = std::max(after, created.IsNull() ? 0 : created.GetValue<int64_t>());
    const auto rows = lake.Select(
        fmt::format("SELECT changes_made FROM {} WHERE snapshot_id > {} AND snapshot_id <= {} ORDER BY snapshot_id",
                    metadata.Table("ducklake_snapshot_changes"), after, through));
    Commits commits;
    for (const auto &row : *rows) {
        commits.known.push_back(ParseCommitChanges(row.IsNull(0) ? "" : row.GetValue<std::string>(0)).tables[table_id]);
    }
    commits.is_whole = std::ssize(commits.known) >= through - after;
    return commits;
}

} // namespace stoker
