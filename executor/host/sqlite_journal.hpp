#pragma once

#include <duckdb/main/attached_database.hpp>

namespace stoker {

//! Whether the SQLite database has a write-ahead log. Without one, no commit can land while anyone reads.
//! It asks SQLite once for each attachment, and says no if it cannot tell.
bool HasWriteAheadLog(duckdb::AttachedDatabase &sqlite);

//! The catalog of a lake, if it is in SQLite and has no such log. Null for any other database, and for null.
duckdb::shared_ptr<duckdb::AttachedDatabase>
CatalogWithoutLog(const duckdb::shared_ptr<duckdb::AttachedDatabase> &lake);

} // namespace stoker
