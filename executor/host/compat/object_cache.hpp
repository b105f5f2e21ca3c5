#pragma once

#include <string>
#include <vector>

namespace duckdb {
class DatabaseInstance;
}

// DuckDB's object cache gains an entry for each file that is opened, and DuckLake adds one for each table at each
// snapshot that is read. Both stay until memory_limit is reached, and count as a fraction of what they take.
namespace stoker {

//! Of the entries that can be evicted, the least recently used first. DuckDB has no call that lists them.
std::vector<std::string> ObjectCacheKeys(duckdb::DatabaseInstance &database);

//! Drops the entries of closed files that hold no bytes. They save nothing: DuckDB opens such a file again.
void DropEmptyFileEntries(duckdb::DatabaseInstance &database, const std::vector<std::string> &keys);

//! The keys of statistics that were read at an older snapshot than others of the same lake.
std::vector<std::string> SupersededStatistics(const std::vector<std::string> &keys);

} // namespace stoker
