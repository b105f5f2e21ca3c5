#pragma once

#include <string>

namespace duckdb {
class AttachedDatabase;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! Whether the SQLite database has a write-ahead log. Without one, no commit can land while anyone reads.
//! It asks SQLite once for each attachment, and says no if it cannot tell.
bool HasWriteAheadLog(duckdb::AttachedDatabase &sqlite);

//! True for a lake whose catalog is in SQLite and has no such log.
bool IsLakeWithoutLog(duckdb::DatabaseInstance &database, const std::string &alias);

} // namespace stoker
