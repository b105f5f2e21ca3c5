#pragma once

#include <duckdb/common/file_system.hpp>
#include <duckdb/main/database.hpp>

namespace stoker {

//! The database's file systems without the cache: while this lives, the cache claims no path on this thread.
class PastTheCache {
public:
    explicit PastTheCache(duckdb::DatabaseInstance &database)
        : file_system(*database.config.file_system), was_active(std::exchange(is_active, true)) {}
    PastTheCache(const PastTheCache &) = delete;
    PastTheCache &operator=(const PastTheCache &) = delete;
    ~PastTheCache() { is_active = was_active; }

    static bool IsActive() { return is_active; }
    duckdb::FileSystem *operator->() const { return &file_system; }

private:
    static inline thread_local bool is_active = false;

    duckdb::FileSystem &file_system;
    const bool was_active;
};

} // namespace stoker
