#pragma once

#include "executor/cache/file_key.hpp"

#include <duckdb/common/file_opener.hpp>
#include <duckdb/common/file_system.hpp>

#include <atomic>
#include <mutex>
#include <span>
#include <string>

namespace stoker {

//! Whether the file at `path` is worth caching: it is remote, or `stoker_cache_local_files` is on.
//! Any other file counts as warm.
bool NeedsCaching(duckdb::DatabaseInstance &database, const std::string &path);

//! How DuckLake opens its files: with their size, so that no request has to ask for it.
duckdb::OpenFileInfo LakeFileInfo(const FileKey &file);
//! The key of a file that is being opened that way.
std::optional<FileKey> LakeKeyOf(const duckdb::OpenFileInfo &file);

//! The database's file systems without the cache: while this lives, the cache claims no path on this thread.
class PastTheCache {
public:
    explicit PastTheCache(duckdb::DatabaseInstance &database);
    PastTheCache(const PastTheCache &) = delete;
    PastTheCache &operator=(const PastTheCache &) = delete;
    ~PastTheCache();

    static bool IsActive();
    duckdb::FileSystem *operator->() const { return &file_system; }

private:
    duckdb::FileSystem &file_system;
    const bool was_active;
};

//! The real file behind a cached one, opened when it is first needed. Thread-safe. Throws DuckDB's exceptions.
class RemoteFile {
public:
    RemoteFile(duckdb::FileOpener &opener, duckdb::OpenFileInfo file) : opener(opener), file(std::move(file)) {}

    //! The first call looks up secrets, so the opener's session must be in a transaction.
    duckdb::FileHandle &Open();
    //! One request, which fills all of `out` or throws.
    void Read(uint64_t offset, std::span<std::byte> out);

private:
    duckdb::FileOpener &opener;
    const duckdb::OpenFileInfo file;
    std::mutex open_mutex;
    duckdb::unique_ptr<duckdb::FileHandle> handle;
    std::mutex first_read_mutex;
    std::atomic<bool> has_answered = false;
};

} // namespace stoker
