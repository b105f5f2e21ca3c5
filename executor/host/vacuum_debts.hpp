#pragma once

#include "common/mutex.hpp"

#include <condition_variable>
#include <cstdint>
#include <map>
#include <set>
#include <stop_token>
#include <string>

namespace duckdb {
class AttachedDatabase;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! Knows the DuckDB databases in which background work may have kept checkpoints from reclaiming deleted rows
//! (compat/vacuum.hpp). Thread-safe.
class VacuumDebts {
public:
    explicit VacuumDebts(duckdb::DatabaseInstance &instance) : instance(instance) {}

    //! For each database of a background transaction that ends.
    void NoteUse(duckdb::AttachedDatabase &database);
    //! After a vacuum, and for a user's CHECKPOINT, who may count on the file standing still.
    void Forget(const duckdb::AttachedDatabase &database);
    //! The names of those that have called for several checkpoints since background work began to use them.
    std::set<std::string> Due();
    bool IsDue(duckdb::AttachedDatabase &database);
    //! Returns once background work has used a database that is not yet forgotten, or on a stop.
    void AwaitUse(const std::stop_token &stop);

private:
    struct Debt {
        uint64_t database_oid = 0;
        uint64_t checkpoints_before = 0;

        bool IsDue(duckdb::AttachedDatabase &database);
    };

    duckdb::DatabaseInstance &instance;
    Mutex mutex;
    std::condition_variable_any used;
    std::map<std::string, Debt> debts STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
