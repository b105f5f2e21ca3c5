#pragma once

#include "executor/storage/disk_watcher.hpp"
#include "executor/storage/temporary_folder.hpp"

#include <filesystem>
#include <optional>
#include <string>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! Where the definitions are kept.
struct StoreLocation {
    //! `setting` is stoker_store. A name that is not attached yet is taken for a PostgreSQL database.
    StoreLocation(duckdb::DatabaseInstance &instance, const std::string &setting);

    std::string database;
    bool is_shared = false;
    //! Empty unless it is a DuckDB file on a local disk.
    std::filesystem::path file;
};

//! Where cached blocks and lookup files go. It creates nothing, and removes a temporary directory when destroyed.
//! While it lives, those files give way to whatever else fills their disk.
class CacheDirectory {
public:
    //! `setting` is stoker_cache_directory.
    CacheDirectory(duckdb::DatabaseInstance &instance, const StoreLocation &store, const std::string &setting);
    CacheDirectory(const CacheDirectory &) = delete;

    //! Empty if DuckDB's settings forbid us local files.
    [[nodiscard]] std::filesystem::path Folder(const char *name) const { return root.empty() ? root : root / name; }

private:
    std::filesystem::path root;
    std::optional<TemporaryFolder> temporary;
    std::optional<DiskWatcher> watcher;
};

} // namespace stoker
