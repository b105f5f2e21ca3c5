#pragma once

#include "executor/host/compat/lake_metadata.hpp"
#include "executor/source/lake_state.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace duckdb {
class AttachedDatabase;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

class BackgroundConnection;

//! One ATTACH of a lake, as plain values: a reference to the database would keep its file open after DETACH.
struct LakeAttachment {
    //! DuckDB's number for it. It survives a change of alias, and is never used again.
    uint64_t oid = 0;
    std::string alias;
    std::string data_path;
    bool encrypted = false;
    bool read_only = false;
};

//! Attached at a fixed snapshot. It must not pass for the lake itself, whose rows are others.
bool IsPinnedLake(duckdb::AttachedDatabase &database);

//! Leaves out the pinned ones. Runs no SQL.
std::vector<LakeAttachment> ListLakeAttachments(duckdb::DatabaseInstance &database);

struct IdentifiedLake {
    std::string id;
    LakeMetadata metadata;
    LakeLocking locking = LakeLocking::NONE;
    //! The metadata is a DuckDB database, which no other process can write while we have it open.
    bool is_private = false;
};

//! Finds the lake's metadata and reads its id. Throws if it cannot.
IdentifiedLake IdentifyLake(BackgroundConnection &connection, const LakeAttachment &lake);

} // namespace stoker
