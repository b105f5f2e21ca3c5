#include "executor/source/ducklake/table_versions.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/source/table_entries.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <set>

namespace stoker {
namespace {

template <class Row>
int64_t IntegerAt(const Row &row, size_t column) {
    return NumberIn(row.GetBaseValue(column));
}

struct WantedTable {
    std::string key;
    std::string columns;
    Version version;
    std::set<std::string> inlined_tables;
    //! Each changes as files come and go, or as inlined rows are flushed.
    std::multiset<std::pair<int64_t, int64_t>> layout;
};

class VersionReader {
public:
    VersionReader(duckdb::ClientContext &context, const std::vector<TableRef> &tables)
        : lake(context, tables.front().database) {
        for (const auto &table : tables) {
            if (const auto info = DescribeTable(context, table); info && !info->is_view) {
                auto &entry = wanted[{info->ref.schema, info->ref.name}] = {table.Key()};
                for (const auto &column : info->columns) {
                    entry.columns += fmt::format("{} {},", QuoteName(column.name), column.type);
                }
            }
        }
    }

    ReadSet Read() {
        ReadSet versions;
        if (!wanted.empty()) {
            ReadTables();
        }
        if (!by_id.empty()) {
            ReadRows();
        }
        for (auto &[id, table] : by_id) {
            const auto layout = fmt::to_string(table->layout);
            table->version.layout = XXH3_64bits(layout.data(), layout.size());
            versions[table->key] = table->version;
        }
        return versions;
    }

private:
    [[nodiscard]] std::string Table(std::string_view name) const { return lake.Metadata().Table(name); }

    void ReadTables() {
        std::vector<std::string> names;
        names.reserve(wanted.size());
        for (const auto &[name, table] : wanted) {
            names.push_back(QuoteString(name.second));
        }
        const auto snapshot = lake.Snapshot().id;
        const auto rows = lake.Select(fmt::format(
            "SELECT s.schema_name, t.table_name, t.table_id, t.table_uuid, c.next_row_id, c.record_count, "
            "i.table_name AS inlined_table, n.snapshot_time FROM {} t JOIN {} s ON s.schema_id = t.schema_id "
            "LEFT JOIN {} c ON c.table_id = t.table_id LEFT JOIN {} i ON i.table_id = t.table_id "
            "CROSS JOIN {} n WHERE n.snapshot_id = {} AND t.end_snapshot IS NULL AND t.table_name IN ({})",
            Table("ducklake_table"), Table("ducklake_schema"), Table("ducklake_table_stats"),
            Table("ducklake_inlined_data_tables"), Table("ducklake_snapshot"), snapshot, fmt::join(names, ", ")));
        for (const auto &row : *rows) {
            const auto found = wanted.find({row.GetValue<std::string>(0), row.GetValue<std::string>(1)});
            if (found == wanted.end()) {
                continue;
            }
            auto &table = found->second;
            table.version = {.identity = row.GetValue<std::string>(3),
                             .table_id = IntegerAt(row, 2),
                             .next_row_id = IntegerAt(row, 4),
                             .rows_written = IntegerAt(row, 5),
                             .snapshot = snapshot,
                             .snapshot_time = TimeIn(row.GetBaseValue(7))};
            if (!row.IsNull(6)) {
                table.inlined_tables.insert(row.GetValue<std::string>(6));
            }
            by_id[table.version.table_id] = &table;
        }
    }

    //! Each part gives a table's id, rows to add to its count, the date of its newest row, and a sum of ids.
    void ReadRows() {
        const auto ids = fmt::to_string(fmt::join(by_id | std::views::keys, ", "));
        const auto files = Table("ducklake_data_file");
        std::vector<std::string> parts = {
            fmt::format("SELECT f.table_id, CAST(sum(f.record_count - coalesce(d.delete_count, 0)) AS BIGINT) AS live, "
                        "max(coalesce(f.partial_max, f.begin_snapshot)) AS newest, "
                        "CAST(sum(f.data_file_id + 1) AS BIGINT) AS ids FROM {} f LEFT JOIN {} d "
                        "ON d.data_file_id = f.data_file_id AND d.end_snapshot IS NULL "
                        "WHERE f.table_id IN ({}) AND f.end_snapshot IS NULL GROUP BY f.table_id",
                        files, Table("ducklake_delete_file"), ids),
            fmt::format("SELECT table_id, NULL, NULL, CAST(sum(column_id) AS BIGINT) FROM {} "
                        "WHERE table_id IN ({}) AND end_snapshot IS NULL GROUP BY table_id",
                        Table("ducklake_column"), ids)};
        for (const auto &[id, table] : by_id) {
            for (const auto &inlined : table->inlined_tables) {
                parts.push_back(fmt::format("SELECT {}, count(*), max(begin_snapshot), 0 FROM {} "
                                            "WHERE end_snapshot IS NULL",
                                            id, Table(inlined)));
            }
            if (const auto deletes = fmt::format("ducklake_inlined_delete_{}", id); lake.HasTable(deletes)) {
                parts.push_back(fmt::format("SELECT {}, -count(*), 0, 0 FROM {} d JOIN {} f "
                                            "ON f.data_file_id = d.file_id WHERE f.end_snapshot IS NULL",
                                            id, Table(deletes), files));
            }
        }
        const auto rows = lake.Select(fmt::to_string(fmt::join(parts, " UNION ALL ")));
        for (const auto &row : *rows) {
            auto &table = *by_id.at(IntegerAt(row, 0));
            if (row.IsNull(1)) {
                // A column that is dropped and added again has other values, and only its id shows that.
                table.version.columns =
                    XXH3_64bits_withSeed(table.columns.data(), table.columns.size(), IntegerAt(row, 3));
                continue;
            }
            table.version.row_count += IntegerAt(row, 1);
            table.version.newest_row = std::max(table.version.newest_row, IntegerAt(row, 2));
            if (IntegerAt(row, 1) != 0) {
                table.layout.emplace(IntegerAt(row, 1), IntegerAt(row, 3));
            }
        }
    }

    const LakeTransaction lake;
    //! By schema and name, as the lake spells them.
    std::map<std::pair<std::string, std::string>, WantedTable> wanted;
    std::map<int64_t, WantedTable *> by_id;
};

} // namespace

ReadSet ReadTableVersions(duckdb::ClientContext &context, const std::vector<TableRef> &tables) {
    return VersionReader(context, tables).Read();
}

} // namespace stoker
