#pragma once

#include "executor/host/compat/lake_metadata.hpp"
#include "executor/source/lake_state.hpp"

namespace stoker {

struct LakeReading;

//! A lake's state, with what the feed needs to read on from it.
struct LakeCursor {
    LakeState state;
    LakeMetadata metadata;
    FileId next_file_id = 0;
    //! Where each table's relative paths start.
    PersistentMap<TableId, std::string> directories;
};

//! The cursor after `reading`, sharing all that did not change. It leaves `state.names` to the names cache.
LakeCursor Advance(LakeCursor cursor, const LakeReading &reading);

} // namespace stoker
