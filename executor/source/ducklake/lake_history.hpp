#pragma once

#include "common/time.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/source/table_reader.hpp"

#include <map>

namespace stoker {

//! What the metadata says of the data files that have one name. Only files that were added from outside share one.
struct FileFacts {
    [[nodiscard]] bool HasSameRowsAsAt(int64_t snapshot) const { return !has_new_deletes && last_stamp <= snapshot; }

    uint32_t row_count = 0;
    //! A merged or flushed file holds rows of several snapshots, up to this one.
    int64_t last_stamp = 0;
    bool has_new_deletes = false;
    //! It is one file, which began after the earlier snapshot.
    bool is_new = false;
    //! It has ended since then, or shares its name.
    bool is_unsettled = false;
};

std::string FileNameIn(const std::string &path);

//! What a lake's metadata says has happened to one table, up to the transaction's snapshot.
//! Its methods throw if a snapshot that they need has expired.
class LakeHistory {
public:
    LakeHistory(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, int64_t table_id);

    //! Also throws if the snapshot of that number has another time, as after a restore.
    void RequireSnapshot(int64_t snapshot, TimePoint commit_time) const;
    //! The newest snapshot up to this one that changed the table.
    [[nodiscard]] int64_t LastChangeBy(int64_t snapshot) const;
    //! By name: the files that have been live at any time since the snapshot.
    [[nodiscard]] std::map<std::string, FileFacts> FilesSince(int64_t snapshot) const;
    //! Whether one of the inlined rows among `listed` has come or gone after the snapshot.
    [[nodiscard]] bool HasInlinedChanges(const std::vector<ListedFile> &listed, int64_t snapshot) const;

    const LakeTransaction lake;
    const int64_t now;

private:
    [[nodiscard]] std::string Table(const std::string &name) const { return lake.Metadata().Table("ducklake_" + name); }
    [[nodiscard]] int64_t Number(const std::string &select) const;

    const int64_t table_id;
};

} // namespace stoker
