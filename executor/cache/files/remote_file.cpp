#include "executor/cache/files/remote_file.hpp"

#include <duckdb/main/database.hpp>

namespace stoker {

namespace {

thread_local bool is_past_the_cache = false;

} // namespace

bool NeedsCaching(duckdb::DatabaseInstance &database, const std::string &path) {
    if (duckdb::FileSystem::IsRemoteFile(path)) {
        return true;
    }
    duckdb::Value is_on;
    return (path.ends_with(".parquet") || path.ends_with(".puffin")) &&
           database.TryGetCurrentSetting("stoker_cache_local_files", is_on) && !is_on.IsNull() &&
           is_on.GetValue<bool>();
}

duckdb::OpenFileInfo LakeFileInfo(const FileKey &file) {
    duckdb::OpenFileInfo info(file.path);
    info.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
    info.extended_info->options = {{"file_size", duckdb::Value::UBIGINT(file.size_bytes)},
                                   {"etag", duckdb::Value("")},
                                   {"last_modified", duckdb::Value::TIMESTAMP(duckdb::timestamp_t(0))}};
    return info;
}

std::optional<FileKey> LakeKeyOf(const duckdb::OpenFileInfo &file) {
    const auto option = [&](const char *name) -> const duckdb::Value * {
        const auto found = file.extended_info->options.find(name);
        return found == file.extended_info->options.end() || found->second.IsNull() ? nullptr : &found->second;
    };
    if (!file.extended_info) {
        return std::nullopt;
    }
    const auto *size = option("file_size");
    const auto *tag = option("etag");
    const auto *time = option("last_modified");
    if (!size || !tag || !time || !tag->ToString().empty() || time->GetValue<duckdb::timestamp_t>().value != 0) {
        return std::nullopt;
    }
    return FileKey{file.path, size->GetValue<uint64_t>()};
}

PastTheCache::PastTheCache(duckdb::DatabaseInstance &database)
    : file_system(*database.config.file_system), was_active(std::exchange(is_past_the_cache, true)) {}

PastTheCache::~PastTheCache() {
    is_past_the_cache = was_active;
}

bool PastTheCache::IsActive() {
    return is_past_the_cache;
}

duckdb::FileHandle &RemoteFile::Open() {
    const std::scoped_lock lock(open_mutex);
    if (!handle) {
        auto &database = *opener.TryGetDatabase();
        if (!database.config.CanAccessFile(file.path, duckdb::FileType::FILE_TYPE_REGULAR)) {
            throw duckdb::PermissionException(
                "Cannot access file \"%s\" - file system operations are disabled by configuration", file.path);
        }
        // Parallel access also turns off httpfs's own buffer.
        const auto flags = duckdb::FileFlags::FILE_FLAGS_READ | duckdb::FileFlags::FILE_FLAGS_PARALLEL_ACCESS;
        handle = PastTheCache(database)->OpenFile(file, flags, opener);
    }
    return *handle;
}

void RemoteFile::Read(uint64_t offset, std::span<std::byte> out) {
    auto &real = Open();
    // If a web server ignores ranges, httpfs downloads the whole file into the handle, which only one thread may do.
    std::unique_lock alone(first_read_mutex, std::defer_lock);
    if (!has_answered && file.path.starts_with("http")) {
        alone.lock();
        if (has_answered) {
            alone.unlock();
        }
    }
    real.Read(out.data(), out.size(), offset);
    has_answered = true;
}

} // namespace stoker
