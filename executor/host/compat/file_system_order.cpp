#include "executor/host/compat/file_system_order.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection_manager.hpp>
#include <duckdb/main/database.hpp>

namespace stoker {
namespace {

bool OthersAreIdle(duckdb::DatabaseInstance &database) {
    const auto connections = duckdb::ConnectionManager::Get(database).GetConnectionList();
    // One is the connection that runs LOAD.
    return std::ranges::count_if(connections,
                                 [](const auto &context) { return context->transaction.HasActiveTransaction(); }) <= 1;
}

} // namespace

bool IsHttpfs(const std::string &file_system) {
    return file_system == "HTTPFileSystem" || file_system == "S3FileSystem" || file_system == "HuggingFaceFileSystem";
}

bool IsDuckDbFileSystem(const std::string &file_system) {
    return IsHttpfs(file_system) || file_system == "LocalFileSystem" || file_system == "AzureBlobStorageFileSystem" ||
           file_system == "AzureDfsStorageFileSystem";
}

void RegisterFirst(duckdb::DatabaseInstance &database, duckdb::unique_ptr<duckdb::FileSystem> file_system) {
    auto &all = database.GetFileSystem();
    const auto earlier = all.ListSubSystems();
    all.RegisterSubSystem(std::move(file_system));
    if (std::ranges::all_of(earlier, IsDuckDbFileSystem) || !OthersAreIdle(database) ||
        std::ranges::any_of(earlier, [&](const std::string &name) { return all.SubSystemIsDisabled(name); })) {
        return;
    }
    for (const auto &name : earlier) {
        if (auto moved = all.ExtractSubSystem(name)) {
            all.RegisterSubSystem(std::move(moved));
        }
    }
}

} // namespace stoker
