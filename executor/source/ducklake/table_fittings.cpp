#include "executor/source/ducklake/table_fittings.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/source/table_entries.hpp"

#include <fmt/ranges.h>

namespace stoker {
namespace {

//! `transform` is `identity`, a function's name, or `bucket(n)`.
std::string PartitionKeySql(const std::string &column, const std::string &transform) {
    if (transform == "identity") {
        return QuoteName(column);
    }
    const auto call = transform.ends_with(')') ? transform.substr(0, transform.size() - 1) + ", " : transform + "(";
    return call + QuoteName(column) + ")";
}

} // namespace

TableFittings ReadTableFittings(const LakeTransaction &lake, const TableRef &table, int64_t table_id,
                                const std::vector<std::string> &dropped_columns) {
    const auto &metadata = lake.Metadata();
    const auto rows = lake.Select(fmt::format(
        "SELECT 'PARTITIONED' AS kind, c.column_name AS subject, k.transform AS detail, k.partition_key_index AS place "
        "FROM {1} p JOIN {2} k ON k.partition_id = p.partition_id AND k.table_id = p.table_id "
        "JOIN {3} c ON c.table_id = p.table_id AND c.column_id = k.column_id "
        "WHERE p.table_id = {0} AND p.end_snapshot IS NULL AND c.end_snapshot IS NULL UNION ALL "
        "SELECT 'SORTED', e.expression, e.sort_direction || ' ' || replace(e.null_order, '_', ' '), e.sort_key_index "
        "FROM {4} s JOIN {5} e ON e.sort_id = s.sort_id AND e.table_id = s.table_id "
        "WHERE s.table_id = {0} AND s.end_snapshot IS NULL UNION ALL "
        "SELECT 'OPTION', m.key, m.value, 0 FROM {6} m WHERE m.scope = 'table' AND m.scope_id = {0} ORDER BY 4",
        table_id, metadata.Table("ducklake_partition_info"), metadata.Table("ducklake_partition_column"),
        metadata.Table("ducklake_column"), metadata.Table("ducklake_sort_info"),
        metadata.Table("ducklake_sort_expression"), metadata.Table("ducklake_metadata")));
    TableFittings fittings;
    std::map<std::string, std::vector<std::string>> keys;
    for (const auto &row : *rows) {
        const auto kind = row.GetValue<std::string>(0);
        const auto subject = row.GetValue<std::string>(1);
        const auto detail = row.GetValue<std::string>(2);
        if (kind == "OPTION") {
            // DuckLake refuses an option in the transaction that creates its table. It stores sizes without a unit.
            const bool is_size = subject.ends_with("_size_bytes") || subject == "target_file_size";
            fittings.after_commit.push_back(fmt::format(
                "CALL system.main.ducklake_set_option({}, {}, {}, schema => {}, table_name => {})",
                QuoteString(table.database), QuoteString(subject), QuoteString(detail + (is_size ? "B" : "")),
                QuoteString(table.schema), QuoteString(table.name)));
        } else if (kind == "SORTED" && !MentionsAny(subject, dropped_columns)) {
            keys[kind].push_back(fmt::format("{} {}", subject, detail));
        } else if (kind == "PARTITIONED" && !MentionsAny(QuoteName(subject), dropped_columns)) {
            keys[kind].push_back(PartitionKeySql(subject, detail));
        }
    }
    for (const auto &[kind, list] : keys) {
        fittings.before_rows.push_back(
            fmt::format("ALTER TABLE {} SET {} BY ({})", table.Sql(), kind, fmt::join(list, ", ")));
    }
    return fittings;
}

} // namespace stoker
