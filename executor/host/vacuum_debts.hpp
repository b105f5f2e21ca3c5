#pragma once

#include "common/mutex.hpp"

#include <cstdint>
#include <map>
#include <set>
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

private:
    struct Debt {
        uint64_t database_oid = 0;
        uint64_t checkpoints_before = 0;
    };

    duckdb::DatabaseInstance &instance;
    Mutex mutex;
    std::map<std::string, Debt> debts STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
