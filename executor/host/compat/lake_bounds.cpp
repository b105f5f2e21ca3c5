#include "executor/host/compat/lake_bounds.hpp"

#include "common/sql_text.hpp"

namespace stoker {

void ColumnBounds::Remember(const LakeCommitInProgress &commit, int64_t table_id) {
    const auto rows = commit.Select("SELECT column_id, min_value, max_value FROM {m}table_column_stats "
                                    "WHERE table_id = {0} AND min_value IS NOT NULL AND max_value IS NOT NULL",
                                    table_id);
    auto &columns = bounds[table_id] = {};
    for (const auto &row : rows->Collection().Rows()) {
        columns[row.GetValue(0).GetValue<int64_t>()] = {row.GetValue(1).ToString(), row.GetValue(2).ToString()};
    }
}

void ColumnBounds::RestoreLost(const LakeCommitInProgress &commit) {
    for (const auto &[table_id, columns] : std::exchange(bounds, {})) {
        const auto lost = commit.Select("SELECT column_id FROM {m}table_column_stats "
                                        "WHERE table_id = {0} AND (min_value IS NULL OR max_value IS NULL)",
                                        table_id);
        for (const auto &row : lost->Collection().Rows()) {
            if (const auto column = columns.find(row.GetValue(0).GetValue<int64_t>()); column != columns.end()) {
                const auto &[least, greatest] = column->second;
                // SQLite is reached only by statements that give rows.
                commit.Write("UPDATE {m}table_column_stats SET min_value = {0}, max_value = {1} "
                             "WHERE table_id = {2} AND column_id = {3} RETURNING column_id",
                             QuoteString(least), QuoteString(greatest), table_id, column->first);
            }
        }
    }
}

} // namespace stoker
