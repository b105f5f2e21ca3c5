#pragma once

#include "executor/host/compat/lake_metadata.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stoker {

//! What one of DuckLake's statements on its metadata connection does. DuckLake has no hooks, so its text must tell.
//!
//! A commit is a batch that first inserts its snapshot, and last inserts that snapshot's changes. PostgreSQL gets the
//! batch as one statement.
struct LakeStatement {
    LakeStatement(std::string_view text, const LakeMetadata &metadata);

    //! The snapshot id that the batch takes, if this statement begins one.
    std::optional<int64_t> begins_batch;
    bool ends_batch = false;
    //! It is a write of a kind that a flush, an expiry, a cleanup or set_option makes apart from the batch.
    bool is_maintenance_write = false;
    //! It deletes all of a table's inlined deletes, meaning those that its transaction can see.
    bool clears_inlined_deletes = false;
    bool expires_snapshots = false;
    //! The table whose statistics a rewrite is about to compute anew, if this statement reads those of its files.
    std::optional<int64_t> recounts_table;
};

} // namespace stoker
