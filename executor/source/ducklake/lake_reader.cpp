#include "executor/source/ducklake/lake_reader.hpp"

#include "common/backoff.hpp"
#include "common/sql_error.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/host/compat/quack_statements.hpp"
#include "executor/host/compat/table_function_call.hpp"
#include "executor/source/ducklake/commit_label.hpp"
#include "executor/source/ducklake/lake_cursor.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

namespace stoker {

namespace {

//! After these, the last reading stands. The next one, or the next whole one, makes up for what it lacks.
constexpr int64_t MAX_UNSETTLED_READS = 5;
constexpr Backoff UNSETTLED_BACKOFF{std::chrono::milliseconds(2), std::chrono::milliseconds(50)};

using Rows = duckdb::unique_ptr<duckdb::MaterializedQueryResult>;

//! `select` gives each metadata table as {name}, and is a format string for `arguments` too.
template <class... Arguments>
Rows Select(BackgroundConnection &connection, const LakeMetadata &metadata, std::string_view select,
            const Arguments &...arguments) {
    const auto table = [&](const char *name) { return metadata.Table(fmt::format("ducklake_{}", name)); };
    return connection.Query(metadata.Query(fmt::format(
        fmt::runtime(select), arguments..., fmt::arg("snapshot", table("snapshot")),
        fmt::arg("changes", table("snapshot_changes")), fmt::arg("schema", table("schema")),
        fmt::arg("table", table("table")), fmt::arg("view", table("view")), fmt::arg("column", table("column")),
        fmt::arg("data_file", table("data_file")), fmt::arg("delete_file", table("delete_file")),
        fmt::arg("partition_column", table("partition_column")),
        fmt::arg("partition_value", table("file_partition_value")))));
}

void BoundLockWaits(duckdb::ClientContext &context, const LakeMetadata &metadata) {
    if (metadata.kind == MetadataKind::POSTGRES) {
        CallTableFunction(context, "postgres_execute", {metadata.database, "SET LOCAL lock_timeout = '1s'"});
    }
}

//! Takes a row's columns from left to right. It casts each, since SQLite gives only text.
template <class Row>
class Fields {
public:
    explicit Fields(const Row &row) : row(row) {}

    template <class Type>
    std::optional<Type> Optional() {
        const auto value = row.GetBaseValue(column++);
        return value.IsNull() ? std::nullopt : std::optional(value.template GetValue<Type>());
    }
    int64_t Integer() { return Optional<int64_t>().value_or(0); }
    uint64_t Count() { return Optional<uint64_t>().value_or(0); }
    bool Flag() { return Optional<bool>().value_or(false); }
    std::string Text() { return Optional<std::string>().value_or(""); }
    StoredPath Path() { return {Text(), Optional<bool>().value_or(true)}; }
    TimePoint Time() { return TimeIn(row.GetBaseValue(column++)); }

private:
    const Row &row;
    size_t column = 0;
};

template <class Visit>
void ForEachRow(const Rows &rows, Visit visit) {
    if (rows) {
        for (const auto &row : *rows) {
            Fields fields(row);
            visit(fields);
        }
    }
}

//! For IN, which takes no empty list.
std::string IdList(const std::set<TableId> &ids) {
    return ids.empty() ? "-1" : fmt::to_string(fmt::join(ids, ", "));
}

//! Fetches in a transaction and decodes after it: on SQLite without a write-ahead log, a reader holds up commits.
class Reader {
public:
    Reader(BackgroundConnection &connection, const LakeCursor &cursor) : connection(connection), cursor(cursor) {}

    LakeReading Read(bool whole) {
        MetadataTransaction transaction(connection, cursor.metadata);
        ReadCommits();
        reading.is_whole |= whole;
        FetchNames();
        if (names) {
            reading.lineage = ReadLineage(connection, cursor.metadata);
        }
        FetchFiles();
        transaction.Commit();

        DecodeNames();
        DecodeFiles();
        return std::move(reading);
    }

private:
    template <class... Arguments>
    Rows Fetch(std::string_view select, const Arguments &...arguments) {
        return Select(connection, cursor.metadata, select, arguments...);
    }

    //! The latest from `first` on, oldest first.
    std::vector<LakeReading::Commit> CommitsFrom(SnapshotId first) {
        std::vector<LakeReading::Commit> commits;
        ForEachRow(Fetch("SELECT s.snapshot_id, snapshot_time, schema_version, next_file_id, commit_extra_info, "
                         "changes_made FROM {snapshot} s JOIN {changes} c ON c.snapshot_id = s.snapshot_id "
                         "WHERE s.snapshot_id >= {0} AND c.snapshot_id >= {0} ORDER BY s.snapshot_id DESC LIMIT {1}",
                         first, LakeState::MAX_COMMITS),
                   [&](auto &row) {
                       commits.push_back({row.Integer(), row.Time(), row.Integer(), row.Integer(),
                                          GroupOfCommit(row.Text()), ParseCommitChanges(row.Text())});
                   });
        std::ranges::reverse(commits);
        return commits;
    }

    void ReadCommits() {
        const auto &state = cursor.state;
        auto &commits = reading.commits;
        commits = CommitsFrom(state.snapshot_id);
        const bool found_cursor = !commits.empty() && commits.front().id == state.snapshot_id;
        // Expiry always keeps the newest snapshot, so only a restore can leave none from the cursor on.
        if (commits.empty() || (found_cursor && commits.front().time != state.snapshot_time)) {
            commits = CommitsFrom(0);
            reading.starts_over = true;
        }
        if (commits.empty()) {
            throw SqlError("the lake's metadata holds no snapshot");
        }
        reading.starts_over |= state.snapshot_id < 0;
        reading.names.after = state.snapshot_id;
        reading.names.through = commits.back().id;
        if (found_cursor && !reading.starts_over) {
            commits.erase(commits.begin());
        }
        const bool has_gap = state.snapshot_id + std::ssize(commits) != reading.names.through;
        reading.is_whole = reading.starts_over || has_gap;
    }

    void FetchNames() {
        if (!reading.is_whole &&
            (reading.commits.empty() || reading.commits.back().schema_version == cursor.state.schema_version)) {
            return;
        }
        const auto wanted =
            reading.is_whole ? "n.end_snapshot IS NULL"
                             : fmt::format("n.begin_snapshot > {0} OR n.end_snapshot > {0}", cursor.state.snapshot_id);
        names = Fetch("SELECT table_id, schema_name, table_name, 0 AS is_view, n.end_snapshot, n.begin_snapshot, "
                      "s.path, s.path_is_relative, n.path AS own_path, n.path_is_relative AS own_is_relative "
                      "FROM {table} n JOIN {schema} s ON s.schema_id = n.schema_id WHERE {0} UNION ALL "
                      "SELECT view_id, schema_name, view_name, 1, n.end_snapshot, NULL, NULL, NULL, NULL, NULL "
                      "FROM {view} n JOIN {schema} s ON s.schema_id = n.schema_id WHERE {0}",
                      wanted);
    }

    void DecodeNames() {
        // Expiry can delete a dropped table's rows before we read them, so the commits are asked too.
        for (const auto &commit : reading.commits) {
            for (const auto &[id, change] : commit.changes.tables) {
                if (change.dropped) {
                    reading.names.dropped.push_back(id);
                }
            }
        }
        ForEachRow(names, [&](auto &row) {
            LakeName name{row.Integer(), row.Text(), row.Text(), row.Flag()};
            if (row.template Optional<SnapshotId>()) {
                reading.names.dropped.push_back(name.id);
                return;
            }
            if (!name.is_view) {
                reading.tables.push_back({name.id, row.Integer(), row.Path(), row.Path()});
            }
            reading.names.named.push_back(std::move(name));
        });
    }

    void FetchFiles() {
        if (reading.is_whole) {
            FetchFilesFrom(0, {});
            return;
        }
        bool wrote_files = false;
        // Their partition columns may have been renamed.
        std::set<TableId> altered;
        for (const auto &commit : reading.commits) {
            for (const auto &[id, change] : commit.changes.tables) {
                wrote_files |= change.inserted_files || change.MayEndFiles();
                if (change.MayEndFiles()) {
                    reading.relisted_tables.insert(id);
                }
                if (change.altered) {
                    altered.insert(id);
                }
            }
        }
        if (wrote_files || !altered.empty()) {
            FetchFilesFrom(cursor.next_file_id, altered);
        }
        if (!reading.relisted_tables.empty()) {
            live_files = Fetch("SELECT data_file_id FROM {data_file} WHERE table_id IN ({0}) AND end_snapshot IS NULL "
                               "UNION ALL SELECT delete_file_id FROM {delete_file} d "
                               "JOIN {data_file} f ON f.data_file_id = d.data_file_id "
                               "WHERE d.table_id IN ({0}) AND d.end_snapshot IS NULL AND f.end_snapshot IS NULL",
                               IdList(reading.relisted_tables));
        }
    }

    //! The live files from id `first` on, and all the data files of `tables`.
    void FetchFilesFrom(FileId first, const std::set<TableId> &tables) {
        const auto wanted = tables.empty()
                                ? fmt::format("f.data_file_id >= {}", first)
                                : fmt::format("(f.data_file_id >= {} OR f.table_id IN ({}))", first, IdList(tables));
        // A delete file stays open-ended when its data file ends.
        files = Fetch("SELECT partition_id, table_id, data_file_id AS id, path, path_is_relative, file_size_bytes, "
                      "record_count, NULL AS applies_to, begin_snapshot "
                      "FROM {data_file} f WHERE {0} AND end_snapshot IS NULL UNION ALL "
                      "SELECT NULL, d.table_id, delete_file_id, d.path, d.path_is_relative, d.file_size_bytes, "
                      "delete_count, d.data_file_id, coalesce(d.partial_max, d.begin_snapshot) "
                      "FROM {delete_file} d JOIN {data_file} f ON f.data_file_id = d.data_file_id "
                      "WHERE delete_file_id >= {1} AND d.end_snapshot IS NULL AND f.end_snapshot IS NULL",
                      wanted, first);
        for (auto &chunk : files->Collection().Chunks()) {
            if (duckdb::VectorOperations::HasNotNull(chunk.data[0], chunk.size())) {
                partitions = Fetch(
                    "SELECT f.data_file_id, column_name, p.transform, partition_value FROM {data_file} f "
                    "JOIN {partition_value} v ON v.data_file_id = f.data_file_id "
                    "JOIN {partition_column} p ON p.partition_id = f.partition_id AND p.table_id = f.table_id "
                    "AND p.partition_key_index = v.partition_key_index "
                    "LEFT JOIN {column} c ON c.table_id = p.table_id AND c.column_id = p.column_id "
                    "AND c.end_snapshot IS NULL WHERE {0} AND f.end_snapshot IS NULL ORDER BY v.partition_key_index",
                    wanted);
                return;
            }
        }
    }

    void DecodeFiles() {
        std::unordered_map<FileId, std::vector<PartitionValue>> partition_of;
        ForEachRow(partitions, [&](auto &row) {
            auto &values = partition_of[row.Integer()];
            values.push_back({row.Text(), row.Text(), row.template Optional<std::string>()});
        });
        ForEachRow(files, [&](auto &row) {
            auto &[table, file, path_is_relative, dated] = reading.files.emplace_back();
            const bool is_partitioned = row.template Optional<int64_t>().has_value();
            table = row.Integer();
            file.id = row.Integer();
            file.path = row.Text();
            path_is_relative = row.Flag();
            file.size_bytes = row.Count();
            file.row_count = row.Count();
            file.data_file_id = row.template Optional<FileId>();
            dated = row.Integer();
            if (is_partitioned) {
                file.partition = std::move(partition_of[file.id]);
            }
            reading.live_files.insert(file.id);
        });
        ForEachRow(live_files, [&](auto &row) { reading.live_files.insert(row.Integer()); });
    }

    BackgroundConnection &connection;
    const LakeCursor &cursor;
    LakeReading reading;
    Rows names;
    Rows files;
    Rows partitions;
    Rows live_files;
};

//! False if another commit was under way, of which the reading may hold a part. A commit writes its snapshot first and
//! its list of changes last, and a reading has only the commits that have both.
bool IsSettled(BackgroundConnection &connection, const LakeMetadata &metadata, const LakeReading &reading) {
    const auto first = reading.commits.empty() ? reading.names.through + 1 : reading.commits.front().id;
    const auto begun = Select(connection, metadata, "SELECT count(*) FROM {snapshot} WHERE snapshot_id >= {0}",
                              reading.starts_over ? first : reading.names.after + 1);
    return begun->GetValue(0, 0).GetValue<int64_t>() == std::ssize(reading.commits);
}

} // namespace

MetadataTransaction::MetadataTransaction(BackgroundConnection &connection, const LakeMetadata &metadata)
    : Transaction(connection) {
    OrderQuackStatements(*connection.Native().context);
    connection.WithContext([&](duckdb::ClientContext &context) { BoundLockWaits(context, metadata); });
}

bool IsCurrent(BackgroundConnection &connection, const LakeCursor &cursor) {
    const auto &state = cursor.state;
    const auto &metadata = cursor.metadata;
    const auto select = fmt::format("SELECT snapshot_id, snapshot_time FROM {} WHERE snapshot_id >= {} LIMIT 2",
                                    metadata.Table("ducklake_snapshot"), state.snapshot_id);
    std::vector<std::vector<duckdb::Value>> rows;
    if (metadata.kind == MetadataKind::DUCKDB || metadata.kind == MetadataKind::QUACK) {
        OrderQuackStatements(*connection.Native().context);
        const auto result = connection.Query(metadata.Query(select));
        for (const auto &row : *result) {
            rows.push_back({row.GetBaseValue(0), row.GetBaseValue(1)});
        }
    } else {
        // As statements, these would be most of an idle process's work.
        connection.WithContext([&](duckdb::ClientContext &context) {
            BoundLockWaits(context, metadata);
            rows = CallTableFunction(context, metadata.QueryFunction(), {metadata.database, select});
        });
    }
    return rows.size() == 1 && rows[0][0].GetValue<int64_t>() == state.snapshot_id &&
           TimeIn(rows[0][1]) == state.snapshot_time;
}

LakeReading ReadLake(BackgroundConnection &connection, const LakeCursor &cursor, bool whole) {
    for (int64_t failures = 1;; failures++) {
        auto reading = Reader(connection, cursor).Read(whole);
        if (cursor.metadata.HasTransactions() || failures == MAX_UNSETTLED_READS ||
            IsSettled(connection, cursor.metadata, reading)) {
            return reading;
        }
        std::this_thread::sleep_for(UNSETTLED_BACKOFF.After(failures));
    }
}

std::vector<std::string> ReadLineage(BackgroundConnection &connection, const LakeMetadata &metadata) {
    std::vector<std::string> lineage;
    ForEachRow(Select(connection, metadata, "SELECT schema_uuid FROM {schema} ORDER BY schema_id LIMIT 32"),
               [&](auto &row) { lineage.push_back(row.Text()); });
    return lineage;
}

} // namespace stoker
