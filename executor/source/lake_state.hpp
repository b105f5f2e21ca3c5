#pragma once

#include "catalog/names/names_snapshot.hpp"
#include "catalog/table_ref.hpp"
#include "common/persistent_map.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

using SnapshotId = int64_t;
//! Data and delete files share one counter, so a greater id is a later commit's.
using FileId = int64_t;

struct PartitionValue {
    //! The column's name now; empty if it has been dropped.
    std::string column;
    //! DuckLake's: identity, year, month, day, hour or bucket(n).
    std::string transform;
    //! The transform's result as text, or nothing for NULL.
    std::optional<std::string> value;

    bool operator==(const PartitionValue &) const = default;
};

enum class FileRole { DATA, DELETES, METADATA };

//! A live file of a table.
struct LakeFile {
    [[nodiscard]] bool IsDeleteFile() const { return data_file_id || role == FileRole::DELETES; }

    FileId id = 0;
    //! In full, as a scan opens it.
    std::string path;
    uint64_t size_bytes = 0;
    //! For a delete file, the rows that it deletes.
    uint64_t row_count = 0;

    //! These three are of a polled database's file. The tag differs for another file of this path.
    FileRole role = FileRole::DATA;
    bool is_written_once = false;
    std::string tag;

    //! Of a data file.
    std::vector<PartitionValue> partition;

    //! Of DuckLake's delete file: the data file that it applies to.
    std::optional<FileId> data_file_id;

    //! The commit that added it. If that is expired or long past, these are of the earliest later one that is known.
    SnapshotId commit_snapshot = 0;
    TimePoint commit_time;
    //! Folded. Nothing if the commit is no longer known.
    std::optional<std::string> writer_group;
    //! Made by merging, rewriting or flushing: it holds no new rows.
    bool is_compaction_output = false;

    bool operator==(const LakeFile &) const = default;
};

struct LakeTable {
    PersistentMap<FileId, LakeFile> data_files;
    //! Only those of live data files.
    PersistentMap<FileId, LakeFile> delete_files;
    //! Of both kinds of file.
    uint64_t size_bytes = 0;

    //! No commit after this one changed its rows, columns or name. Inlined changes count; merging, rewriting and
    //! flushing do not. It is an upper bound: history expires, and a flush of deletes alone looks like a DELETE.
    //! So ask "is it after the snapshot that I read?".
    SnapshotId changed_snapshot = 0;
    //! No commit after this one touched it in any way.
    SnapshotId touched_snapshot = 0;
    //! No commit after this one deleted its rows without writing a delete file.
    SnapshotId inlined_delete_snapshot = 0;
    //! The commit that created it, or last renamed it.
    SnapshotId named_snapshot = 0;
    //! In a polled database, why the table cannot be read just now. Else empty.
    std::string error;

    bool operator==(const LakeTable &) const = default;
};

struct LakeCommit {
    //! By the writer's clock, or PostgreSQL's; never by ours.
    TimePoint time;
    //! Folded; `default` for a commit with no label.
    std::string group;
    //! The tables that it inserted into or deleted from, inlined or not.
    std::vector<TableId> loaded_tables;
    //! Those among them that both gained and lost rows, as by an UPDATE or a MERGE.
    std::vector<TableId> updated_tables;

    bool operator==(const LakeCommit &) const = default;
};

//! One commit, told apart from that of the same number in a copy or a restored lake.
struct LakePosition {
    SnapshotId snapshot_id = -1;
    TimePoint snapshot_time;

    bool operator==(const LakePosition &) const = default;
};

//! A lake at one snapshot. A consumer keeps the last one that it dealt with as its cursor, and Diffs `names`,
//! `tables` and `commits` against the newest, at the cost of what changed. An empty LakeState is a valid cursor.
struct LakeState {
    static constexpr size_t MAX_COMMITS = 10'000;

    [[nodiscard]] TableRef RefTo(const std::string &schema, const std::string &name) const {
        return {is_polled ? id : LakeDatabaseId(id), alias, schema, name};
    }

    //! The lake's identity: the same under every alias, and in every process that shares the store.
    //! A copy or a recreated lake has another.
    std::string id;
    //! The name that it is attached under. Of several, a writable one.
    std::string alias;
    //! It is the RemoteFeed's, whose tables fail one by one. Those that nobody has asked about have no files.
    bool is_polled = false;
    //! False while a polled catalog cannot be listed.
    bool has_names = true;
    //! As in SQLite, where any commit fails every other open transaction that goes on to write.
    bool takes_one_writer = false;
    std::string data_path;
    bool encrypted = false;
    bool read_only = false;

    //! Differs between two states if the lake was restored from a backup, or attached anew, between them. Snapshot,
    //! table and file ids may then mean other things, though Diff is still right. Unique within this process.
    uint64_t epoch = 0;
    SnapshotId snapshot_id = -1;
    TimePoint snapshot_time;
    int64_t schema_version = 0;
    //! No commit after this one created or dropped a macro. An upper bound, since history expires.
    SnapshotId definitions_snapshot = 0;

    NamesSnapshot names;
    //! One for each name that is not a plain view.
    PersistentMap<TableId, LakeTable> tables;
    //! The latest MAX_COMMITS, less those that expired before we saw them.
    PersistentMap<SnapshotId, LakeCommit> commits;

    //! Why the lake cannot be read just now, free of credentials; the rest is then as it was last seen. Else empty.
    std::string error;
};

//! By id. A lake enters when it has been read whole, and leaves when it is detached.
using LakeStates = PersistentMap<std::string, std::shared_ptr<const LakeState>>;

} // namespace stoker
