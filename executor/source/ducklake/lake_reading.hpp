#pragma once

#include "catalog/names/names_cache.hpp"
#include "executor/host/compat/commit_changes.hpp"
#include "executor/source/lake_state.hpp"

#include <set>
#include <unordered_set>

namespace stoker {

//! A path that may be relative to its table's, schema's or lake's.
struct StoredPath {
    std::string path;
    bool is_relative = false;

    [[nodiscard]] std::string Under(const std::string &parent) const { return is_relative ? parent + path : path; }
};

//! What one metadata transaction saw: either all of a lake, or what differs from a cursor.
struct LakeReading {
    struct Commit {
        SnapshotId id = 0;
        TimePoint time;
        int64_t schema_version = 0;
        FileId next_file_id = 0;
        std::string group;
        CommitChanges changes;
    };

    struct Table {
        TableId id = 0;
        SnapshotId named_snapshot = 0;
        StoredPath schema_path;
        StoredPath path;
    };

    struct File {
        TableId table = 0;
        //! With its path as it is stored, and nothing yet about its commit.
        LakeFile file;
        bool path_is_relative = false;
        //! The latest snapshot that DuckLake dates its contents by. For maintenance that is before its commit.
        SnapshotId dated = 0;
    };

    //! Every name and live file is here, not only the new ones.
    bool is_whole = false;
    //! The lake's history does not lead on from the cursor: it was restored or replaced, or this is the first reading.
    bool starts_over = false;
    //! Nothing if it cannot have changed.
    std::optional<std::vector<std::string>> lineage;

    //! Those after the cursor that still exist, oldest first.
    std::vector<Commit> commits;
    NameEvents names;
    //! The tables among `names.named`.
    std::vector<Table> tables;
    std::vector<File> files;
    //! Of these tables, or of all in a whole reading, any file that is not in `live_files` has ended.
    std::set<TableId> relisted_tables;
    std::unordered_set<FileId> live_files;
};

} // namespace stoker
