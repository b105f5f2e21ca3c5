#pragma once

#include <cstddef>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! DuckDB's object cache gains an entry for each file that is opened, and DuckLake adds one for each table at each
//! snapshot that is read. Both stay until memory_limit is reached, and count as a fraction of what they take, so work
//! that follows every commit would outgrow that limit. This drops those that are of no more use. For one thread.
//!
//! It leaves DuckLake's old schemas, since a prepared statement may point into one.
class ObjectCacheSweeper {
public:
    explicit ObjectCacheSweeper(duckdb::DatabaseInstance &database) : database(database) {}

    //! It reads the whole cache only once that has doubled, so each entry costs a constant.
    void SweepIfGrown();

private:
    duckdb::DatabaseInstance &database;
    //! The fewest that it has held since the last sweep.
    size_t fewest_entries = 0;
};

} // namespace stoker
