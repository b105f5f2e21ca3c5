#pragma once

#include <string>

namespace duckdb {
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! Whether the file at `path` is worth caching: it is remote, or `stoker_cache_local_files` is on.
//! Any other file counts as warm.
bool NeedsCaching(duckdb::DatabaseInstance &database, const std::string &path);

} // namespace stoker
