#pragma once

#include <duckdb/main/attached_database.hpp>

#include <string_view>
#include <vector>

// What DuckLake does around its catalog database, and tells nobody.
namespace stoker {

using AttachedDatabases = std::vector<duckdb::shared_ptr<duckdb::AttachedDatabase>>;

bool IsLake(duckdb::AttachedDatabase &database);

//! The database, and those that are one with it: a lake and its metadata, and other attachments of one catalog file.
//! It starts no transaction, since DETACH and FORCE CHECKPOINT refuse to run in one that has used the database.
AttachedDatabases WithItsCatalog(const duckdb::shared_ptr<duckdb::AttachedDatabase> &database);

//! If DuckLake opened the connection to reach a lake's metadata, that database's name. Otherwise empty.
//! It can tell only as the connection's first transaction begins.
std::string MetadataDatabaseOf(duckdb::ClientContext &context);

//! DuckLake's functions that rewrite or delete files and history, without the prefix `ducklake_`.
inline constexpr std::array<std::string_view, 6> LAKE_MAINTENANCE = {"flush_inlined_data", "merge_adjacent_files",
                                                                     "rewrite_data_files", "expire_snapshots",
                                                                     "cleanup_old_files",  "delete_orphaned_files"};
//! Its other functions that write, from inside what looks like a query.
inline constexpr std::array<std::string_view, 2> LAKE_WRITING_CALLS = {"add_data_files", "set_option"};

} // namespace stoker
