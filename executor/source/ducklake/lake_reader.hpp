#pragma once

#include "executor/host/compat/lake_metadata.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/ducklake/lake_reading.hpp"

namespace stoker {

struct LakeCursor;

//! For reading. DuckDB cannot interrupt a wait for PostgreSQL, so the server is told not to keep it waiting for a lock.
class MetadataTransaction : public Transaction {
public:
    MetadataTransaction(BackgroundConnection &connection, const LakeMetadata &metadata);
};

//! The idle poll: whether the cursor's snapshot is still there, and still the newest.
bool IsCurrent(BackgroundConnection &connection, const LakeCursor &cursor);

//! Reads what has changed since the cursor, in one transaction. It reads the whole lake if told to, or if the commits
//! do not lead on from the cursor.
LakeReading ReadLake(BackgroundConnection &connection, const LakeCursor &cursor, bool whole);

//! The UUIDs of the lake's oldest schemas. A dropped one counts until its last snapshot expires.
std::vector<std::string> ReadLineage(BackgroundConnection &connection, const LakeMetadata &metadata);

} // namespace stoker
