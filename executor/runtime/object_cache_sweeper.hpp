#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! Takes what is of no more use out of DuckDB's object cache, which work that follows every commit would fill
//! (compat/object_cache.hpp). For one thread.
class ObjectCacheSweeper {
public:
    explicit ObjectCacheSweeper(duckdb::DatabaseInstance &database) : database(database) {}

    //! It reads the whole cache only once that has doubled, so each entry costs a constant.
    void Tick();

private:
    void DropSuperseded();

    duckdb::DatabaseInstance &database;
    //! The fewest that it has held since the last sweep.
    size_t fewest_entries = 0;
    std::vector<std::string> superseded;
    //! Those that were open when `superseded` was found. They could not load their own snapshot's statistics again.
    std::set<uint64_t> older_transactions;
};

} // namespace stoker
