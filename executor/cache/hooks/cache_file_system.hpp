#pragma once

#include <duckdb/common/file_system.hpp>

namespace stoker {

//! Claims every path that may be cached, whatever was loaded first. It reads lake files and Parquet through the
//! session's cache, and hands all else to the file system that would have had it.
duckdb::unique_ptr<duckdb::FileSystem> MakeCacheFileSystem(duckdb::DatabaseInstance &database);

} // namespace stoker
