#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace duckdb {
class AttachedDatabase;
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

// What DuckLake tells of an attachment only through its catalog's type, its tags and its options.
namespace stoker {

//! One ATTACH of a lake, as plain values: a reference to the database would keep its file open after DETACH.
struct LakeAttachment {
    //! DuckDB's number for it. It survives a change of alias, and is never used again.
    uint64_t oid = 0;
    std::string alias;
    std::string data_path;
    bool encrypted = false;
    bool read_only = false;
};

//! Null unless the session sees a lake under that name. The session's transaction keeps it alive.
duckdb::AttachedDatabase *FindLake(duckdb::ClientContext &session, const std::string &alias);
//! The one in force, which OVERRIDE_DATA_PATH can make differ from the stored one.
std::string DataPathOf(const duckdb::AttachedDatabase &lake);

//! Attached at a fixed snapshot. It must not pass for the lake itself, whose rows are others.
bool IsPinnedLake(duckdb::AttachedDatabase &database);

//! Leaves out the pinned ones. Runs no SQL.
std::vector<LakeAttachment> ListLakeAttachments(duckdb::DatabaseInstance &database);

} // namespace stoker
