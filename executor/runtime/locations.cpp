#include "executor/runtime/locations.hpp"

#include "executor/host/access.hpp"
#include "executor/storage/budget.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/database_manager.hpp>

#include <cstdlib>

namespace stoker {

namespace {

namespace fs = std::filesystem;

duckdb::shared_ptr<duckdb::AttachedDatabase> InitialDatabase(duckdb::DatabaseInstance &instance) {
    const auto databases = duckdb::DatabaseManager::Get(instance).GetDatabases();
    const auto found = std::ranges::find_if(databases, [](const auto &entry) { return entry->IsInitialDatabase(); });
    return found == databases.end() ? nullptr : *found;
}

fs::path UserCacheFolder(duckdb::DatabaseInstance &instance) {
    fs::path preferred = duckdb::FileSystem::GetEnvVariable("XDG_CACHE_HOME");
    const fs::path home = instance.GetFileSystem().GetHomeDirectory();
    if (preferred.is_absolute()) {
        return preferred;
    }
    return home.empty() ? home : home / ".cache";
}

} // namespace

StoreLocation::StoreLocation(duckdb::DatabaseInstance &instance, const std::string &setting) : database(setting) {
    const auto attached =
        setting.empty() ? InitialDatabase(instance) : duckdb::DatabaseManager::Get(instance).GetDatabase(setting);
    if (!attached) {
        is_shared = !setting.empty();
        return;
    }
    auto &catalog = attached->GetCatalog();
    database = attached->GetName();
    is_shared = catalog.GetCatalogType() == "postgres";
    if (catalog.IsDuckCatalog() && !catalog.InMemory() && !duckdb::FileSystem::IsRemoteFile(catalog.GetDBPath())) {
        file = catalog.GetDBPath();
    }
}

CacheDirectory::CacheDirectory(duckdb::DatabaseInstance &instance, const StoreLocation &store,
                               const std::string &setting) {
    std::error_code ignored;
    const auto temporary_parent = fs::absolute(fs::temp_directory_path(ignored), ignored);
    if (!setting.empty()) {
        root = instance.GetFileSystem().ExpandPath(setting);
    } else if (!store.file.empty()) {
        root = store.file.string() + ".stoker";
    } else if (const auto folder = store.is_shared ? UserCacheFolder(instance) : fs::path(); !folder.empty()) {
        root = folder / "stoker";
    } else {
        root = temporary.emplace(temporary_parent).path;
    }
    // The process may change its working directory later.
    root = fs::absolute(root, ignored);
    if (!MayUseDirectory(instance, root)) {
        root.clear();
        return;
    }
    watcher.emplace(ProcessBudget::Get().disk, root,
                    [temporary_parent, may_sweep = MayUseDirectory(instance, temporary_parent)] {
                        if (may_sweep) {
                            RemoveAbandonedFolders(temporary_parent);
                        }
                    });
}

} // namespace stoker
