#pragma once

#include <duckdb/storage/external_file_cache.hpp>

namespace stoker {

//! What DuckDB's memory cache holds of one file. That cache knows no groups: what it kept would answer one group from
//! another's reads, hide reads from WARM UP SELECT, and outlive SYSTEM DROP CACHE. It has no call that drops one
//! file, so this empties the file's ranges. The test that one group is not answered from another's reads shows it.
class MemoryCopy {
public:
    MemoryCopy(duckdb::DatabaseInstance &database, const std::string &path)
        : file(duckdb::ExternalFileCache::Get(database).GetOrCreateCachedFile(path)) {}

    //! Readers keep the buffers that they have pinned.
    void Clear() const {
        const auto guard = file->lock.GetExclusiveLock();
        file->Ranges(guard).clear();
    }

private:
    const duckdb::shared_ptr<duckdb::ExternalFileCache::CachedFile> file;
};

} // namespace stoker
