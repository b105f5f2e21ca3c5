#include "executor/host/access.hpp"

#include <duckdb/main/database.hpp>

namespace stoker {

bool MayUseDirectory(duckdb::DatabaseInstance &instance, const std::filesystem::path &directory) {
    return !instance.GetFileSystem().SubSystemIsDisabled("LocalFileSystem") &&
           instance.config.CanAccessFile(directory.string(), duckdb::FileType::FILE_TYPE_DIR);
}

} // namespace stoker
