#pragma once

#include <duckdb/main/database.hpp>
#include <duckdb/storage/object_cache.hpp>

#include <memory>
#include <typeinfo>

namespace stoker {

//! The database's one `State`, which lives as long as it does, through every restart of the runtime. Thread-safe.
//! The first call makes it, from the database if it takes one.
template <class State>
std::shared_ptr<State> InstanceState(duckdb::DatabaseInstance &database) {
    struct Entry final : duckdb::ObjectCacheEntry {
        explicit Entry(duckdb::DatabaseInstance &database) {
            if constexpr (std::constructible_from<State, duckdb::DatabaseInstance &>) {
                state = std::make_shared<State>(database);
            } else {
                state = std::make_shared<State>();
            }
        }
        static std::string ObjectType() { return typeid(State).name(); }
        std::string GetObjectType() override { return ObjectType(); }
        //! No size means that it is never evicted.
        duckdb::optional_idx GetEstimatedCacheMemory() const override { return {}; }

        std::shared_ptr<State> state;
    };
    return database.GetObjectCache().GetOrCreate<Entry>(Entry::ObjectType(), database)->state;
}

} // namespace stoker
