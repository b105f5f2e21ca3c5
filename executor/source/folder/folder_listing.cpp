#include "executor/source/folder/folder_listing.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_files.hpp"

#include <duckdb/common/file_system.hpp>
#include <duckdb/common/hive_partitioning.hpp>
#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <duckdb/main/client_context.hpp>
#include <fmt/format.h>

#include <filesystem>

namespace stoker {

LakeFile FolderFile::AsLakeFile() const {
    LakeFile file{.path = info.path, .size_bytes = size_bytes, .tag = tag, .commit_time = time};
    for (const auto &[key, text] : duckdb::HivePartitioning::Parse(info.path)) {
        file.partition.push_back({key, "identity",
                                  text == "__HIVE_DEFAULT_PARTITION__"
                                      ? std::nullopt
                                      : std::optional(duckdb::HivePartitioning::Unescape(text))});
    }
    return file;
}

FolderFile DescribeFile(duckdb::ClientContext &context, const duckdb::OpenFileInfo &file) {
    FolderFile described{file};
    if (!duckdb::FileSystem::IsRemoteFile(file.path)) {
        // DuckDB gives a local file's time in whole seconds.
        const auto written = std::chrono::file_clock::to_sys(std::filesystem::last_write_time(file.path));
        described.size_bytes = std::filesystem::file_size(file.path);
        described.time = std::chrono::floor<Duration>(written);
        described.tag = fmt::format("{} {}", described.size_bytes, written.time_since_epoch().count());
        return described;
    }
    auto size = LakeFileOption(file, "file_size");
    auto time = LakeFileOption(file, "last_modified");
    auto tag = LakeFileOption(file, "etag");
    if (size.IsNull() || time.IsNull() || tag.IsNull()) {
        const auto handle =
            duckdb::FileSystem::GetFileSystem(context).OpenFile(file, duckdb::FileFlags::FILE_FLAGS_READ);
        size = duckdb::Value::UBIGINT(handle->GetFileSize());
        time = duckdb::Value::TIMESTAMP(handle->file_system.GetLastModifiedTime(*handle));
        tag = handle->file_system.GetVersionTag(*handle);
    }
    described.size_bytes = size.GetValue<uint64_t>();
    described.time = TimePoint(Duration(std::max<int64_t>(time.GetValue<duckdb::timestamp_t>().value, 0)));
    const auto text = tag.ToString();
    described.tag = text.empty() || text.starts_with("W/") ? duckdb::UUID::ToString(duckdb::UUID::GenerateRandomUUID())
                                                           : fmt::format("{} {}", described.size_bytes, text);
    return described;
}

std::vector<FolderFile> ListFolder(duckdb::ClientContext &context, const std::string &glob) {
    auto &system = duckdb::FileSystem::GetFileSystem(context);
    auto list = system.GlobFileList(glob, duckdb::FileGlobOptions::ALLOW_EMPTY);
    if (list->IsEmpty() && !duckdb::FileSystem::HasGlob(glob)) {
        list = system.GlobFileList(system.JoinPath(glob, "**/*.parquet"), duckdb::FileGlobOptions::ALLOW_EMPTY);
    }
    if (list->GetFileCount(MAX_GLOB_FILES + 1).count > MAX_GLOB_FILES) {
        throw TooManyFiles("Stoker follows at most {} files of one glob, and more match {}. Use narrower globs, or a "
                           "view with a schedule",
                           MAX_GLOB_FILES, QuoteString(glob));
    }
    const auto listed = list->GetAllFiles();
    std::vector<FolderFile> files;
    files.reserve(listed.size());
    for (const auto &file : listed) {
        files.push_back(DescribeFile(context, file));
    }
    return files;
}

} // namespace stoker
