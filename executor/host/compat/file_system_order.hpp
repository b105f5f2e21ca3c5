#pragma once

#include <duckdb/common/file_system.hpp>

namespace stoker {

//! Whether this is one of the file systems of httpfs. They check the tag of each range that they fetch.
bool IsHttpfs(const std::string &file_system);
//! Whether this is DuckDB's own, or one of httpfs or azure. Threads may share their handles.
bool IsDuckDbFileSystem(const std::string &file_system);

//! Registers a file system so that it is asked first. Of those that insist on a path, as fsspec's do, DuckDB takes the
//! earliest, and it has no call that reorders them. So this takes the others out and puts them back, unless another
//! connection is in a transaction and might miss them. The test of an fsspec file system registered first shows it.
void RegisterFirst(duckdb::DatabaseInstance &database, duckdb::unique_ptr<duckdb::FileSystem> file_system);

} // namespace stoker
