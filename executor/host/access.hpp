#pragma once

#include <filesystem>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! Whether enable_external_access, allowed_directories and disabled_filesystems let Stoker write there.
bool MayUseDirectory(duckdb::DatabaseInstance &instance, const std::filesystem::path &directory);

} // namespace stoker
