#include "executor/lookup/data_file.hpp"

#include "executor/cache/file_names.hpp"
#include "executor/lookup/index/space.hpp"
#include "executor/lookup/table_shape.hpp"
#include "executor/storage/copy_id.hpp"

#include <duckdb/main/database.hpp>
#include <fmt/format.h>

#include <filesystem>

namespace stoker {
namespace {

//! What tells these bytes from others at the same path. Where the store cannot say, it holds for this process alone.
std::string VersionOf(duckdb::ClientContext &context, const std::string &path) {
    static const auto this_process = UniqueName();
    auto &files = duckdb::FileSystem::GetFileSystem(context);
    const auto handle = files.OpenFile(path, duckdb::FileFlags::FILE_FLAGS_READ);
    const auto tag = files.GetVersionTag(*handle);
    // DuckDB dates a local file only to the second.
    std::error_code is_not_local;
    const auto written = std::filesystem::last_write_time(path, is_not_local);
    if (!is_not_local) {
        return fmt::format("{} {}", tag, written.time_since_epoch().count());
    }
    if (tag.empty() || tag.starts_with("W/")) {
        return this_process;
    }
    return fmt::format("{} {}", tag, files.GetLastModifiedTime(*handle).value);
}

} // namespace

std::string StoredName(duckdb::ClientContext &context, const ListedFile &file, const TableShape &shape) {
    const auto &path = file.info.path;
    // Rows hold DuckDB's own bytes for values, and keys its hashes.
    return CopyId::Of(fmt::format("{} {}\n{}\n{}\n{}", LOOKUP_FORMAT, duckdb::DuckDB::LibraryVersion(), shape.fields,
                                  file.Identity(), IsNamedByDuckLake(path) ? "" : VersionOf(context, path)))
        .Name();
}

} // namespace stoker
