#pragma once

#include "executor/lookup/row_cache.hpp"

namespace stoker {

//! What one version is made from.
struct VersionParts {
    duckdb::ClientContext &context;
    TableReader &reader;
    LakeMoment moment;
    std::shared_ptr<const TableShape> shape;
    //! Another version from the same history of the lake, or null.
    const TableVersion *base = nullptr;
    //! Gives the feed's state, and the table's id in it, or null. With `true`, it waits until that covers `moment`.
    std::function<std::pair<std::shared_ptr<const LakeState>, TableId>(bool must_cover)> read_feed;
    RowCache &rows;
    //! For the keys.
    const Space &space;
    //! No commit after the base, up to this one, has touched the table.
    SnapshotId base_holds_through = 0;
};

//! Reads the version that the reader's transaction sees. It costs what differs from the base, or from the keys that
//! any process has left in the space. Throws NoRoom.
std::shared_ptr<const TableVersion> BuildVersion(const VersionParts &parts);

} // namespace stoker
