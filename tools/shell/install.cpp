#include "tools/shell/install.hpp"

#include "tools/shell/terminal.hpp"

#include <duckdb.hpp>
#include <duckdb/main/extension_helper.hpp>

#include <dlfcn.h>
#include <unistd.h>

namespace stoker::shell {
namespace {

namespace fs = std::filesystem;

//! The extension lies beside DuckDB's library, in which the version string lies.
fs::path OwnFolder() {
    Dl_info library{};
    dladdr(duckdb::DuckDB::LibraryVersion(), &library);
    return fs::absolute(library.dli_fname).parent_path();
}

fs::path FolderOfExtensions(const std::string &extension_directory) {
    duckdb::DBConfig config;
    if (!extension_directory.empty()) {
        config.SetOptionByName("extension_directory", extension_directory);
    }
    try {
        const duckdb::DuckDB database(nullptr, &config);
        return duckdb::ExtensionHelper::ExtensionDirectory(*database.instance, database.instance->GetFileSystem());
    } catch (const duckdb::Exception &error) {
        throw std::runtime_error(duckdb::ErrorData(error).Message());
    }
}

} // namespace

void InstallExtension(const std::string &extension_directory) {
    const auto target = FolderOfExtensions(extension_directory);
    for (const std::string name : {"libduckdb.so", "stoker.duckdb_extension"}) {
        // A running process may have the old file mapped, so it is replaced and not overwritten.
        const auto copy = target / fmt::format("{}.{}.tmp", name, getpid());
        try {
            fs::copy_file(OwnFolder() / name, copy, fs::copy_options::overwrite_existing);
            fs::rename(copy, target / name);
        } catch (const fs::filesystem_error &) {
            std::error_code ignored;
            fs::remove(copy, ignored);
            throw;
        }
    }
    Print(fmt::format("Installed in {}\nStart DuckDB {} with -unsigned, and run: LOAD stoker;\n", target.string(),
                      duckdb::DuckDB::LibraryVersion()));
}

} // namespace stoker::shell
