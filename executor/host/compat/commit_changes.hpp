#pragma once

#include "catalog/names/names_snapshot.hpp"

#include <map>
#include <string_view>

namespace stoker {

//! What one commit did to one table or view.
struct TableChange {
    bool inserted_files = false;
    //! Wrote delete files, or dropped whole data files. Flushing inlined deletes does the first.
    bool deleted_files = false;
    bool inlined_insert = false;
    bool inlined_delete = false;
    bool altered = false;
    bool compacted = false;
    //! The kind of compaction that can renumber rows.
    bool merged = false;
    bool flushed = false;
    bool dropped = false;

    [[nodiscard]] bool IsLoad() const {
        return inserted_files || inlined_insert || inlined_delete || (deleted_files && !flushed);
    }
    //! As by an UPDATE or a MERGE.
    [[nodiscard]] bool GainsAndLosesRows() const {
        return (inserted_files || inlined_insert) && (deleted_files || inlined_delete);
    }
    [[nodiscard]] bool MayEndFiles() const { return deleted_files || compacted || flushed; }
};

struct CommitChanges {
    std::map<TableId, TableChange> tables;
    //! It created or dropped a macro.
    bool changed_macros = false;
};

//! Reads DuckLake's `changes_made`, such as `created_table:"s"."a,b",inserted_into_table:7`.
//! Creations and renames give no id there, so they are left out.
CommitChanges ParseCommitChanges(std::string_view changes_made);

} // namespace stoker
