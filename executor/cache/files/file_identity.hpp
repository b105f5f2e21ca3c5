#pragma once

#include "executor/cache/file_key.hpp"
#include "executor/cache/files/checked_versions.hpp"
#include "executor/cache/files/remote_file.hpp"

// The one place that decides which files are cached, and what may be believed of them without asking their store.
namespace stoker {

class BlockCache;

//! A store with no tags shows an overwrite only by its time, in whole seconds. Until this has passed, it may not.
inline constexpr std::chrono::seconds SETTLING_TIME{2};

//! A file on this machine counts as warm, unless `stoker_cache_local_files` is on. Any other needs caching.
bool NeedsCaching(duckdb::DatabaseInstance &database, const std::string &path);
//! Whether the cache's file system stands in front of this path. It is asked about every path that DuckDB touches.
bool IsBehindTheCache(duckdb::DatabaseInstance &database, const std::string &path);

enum class Trust {
    //! It is not cached.
    NONE,
    //! Its name holds a UUID that its format made, and so stands for one content in any store.
    BY_NAME,
    //! A lake's file of any other name. The store is asked once for each process and registration.
    ASK_ONCE,
    //! Plain Parquet. The store is asked in each query.
    ASK_ALWAYS
};

//! `wants_metadata` is for a reader that may show the file's time, which only the store knows.
Trust TrustIn(duckdb::ClientContext &context, const duckdb::OpenFileInfo &file, bool wants_metadata = false);
//! For a file that a table's scan has listed. Delta opens its files as if they were plain Parquet.
Trust TrustInTablesFile(duckdb::ClientContext &context, const duckdb::OpenFileInfo &file);

struct Identity {
    //! Nothing if the file must be read past the cache.
    std::optional<FileKey> key;
    //! Then why, as the end of a sentence.
    std::string obstacle;
    //! The obstacle should be gone after SETTLING_TIME.
    bool is_too_new = false;
    //! The obstacle is the file's state and not its store's kind, so a later try may succeed.
    bool may_pass = false;

    //! With a key, it reads that version and no other.
    std::shared_ptr<RemoteFile> remote;
    //! Its tag is empty, and its time zero, if the store was never asked.
    StoreVersion version;
    //! The store was asked just now.
    bool was_asked = false;
};

//! Asks the store if `trust` calls for that, and throws its error. `moment` is that of the file's registration or a
//! later one, if it is known.
Identity Identify(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, Trust trust, BlockCache &cache,
                  std::optional<AttachedSnapshot> moment);

//! This process overwrites or removes the file.
void ForgetVersion(duckdb::DatabaseInstance &database, const std::string &path);

} // namespace stoker
