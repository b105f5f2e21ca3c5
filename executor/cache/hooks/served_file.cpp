#include "executor/cache/hooks/served_file.hpp"

#include "executor/cache/block_cache.hpp"
#include "executor/cache/hooks/memory_copy.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/session.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/warmup/select_warmer.hpp"

#include <duckdb/main/client_context.hpp>

namespace stoker {

namespace {

std::shared_ptr<BlockCache> CacheOfSession(duckdb::ClientContext &context) {
    const auto runtime = FindRuntime(*context.db);
    return runtime ? runtime->CacheOfGroup(SessionGroup(context)) : nullptr;
}

bool IsRemoteParquet(const std::string &path) {
    const auto name = duckdb::StringUtil::Lower(path.substr(0, path.find('?')));
    return duckdb::FileSystem::IsRemoteFile(path) && (name.ends_with(".parquet") || name.ends_with(".parq"));
}

//! DuckLake opens puffin files by their path alone, and Stoker's own queries open its other files so.
bool IsLakeFileByName(duckdb::ClientContext &context, const std::string &path) {
    return path.substr(path.rfind('/') + 1).starts_with("ducklake-") &&
           (path.ends_with(".puffin") || IsBackground(context));
}

//! A listing and a HEAD request quote the same tag differently.
std::string Unquoted(std::string tag) {
    std::erase(tag, '"');
    return tag;
}

} // namespace

std::shared_ptr<ServedFile> ServedFile::Open(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file) {
    auto &context = *opener.TryGetClientContext();
    auto key = LakeKeyOf(file);
    // DuckLake passes a size of 0 when it does not know it, and Iceberg asks for a download when it doubts one.
    if (key && (key->size_bytes == 0 || file.extended_info->options.contains("force_full_download"))) {
        return nullptr;
    }
    const bool is_lake_file = key || IsLakeFileByName(context, file.path);
    if (!is_lake_file && !IsRemoteParquet(file.path)) {
        return nullptr;
    }
    const auto warming = WarmingTargetOf(context);
    const auto cache = warming ? warming->cache : CacheOfSession(context);
    if (!cache) {
        return nullptr;
    }
    if (is_lake_file && !key) {
        key = cache->FindLakeFile(file.path);
    }

    std::shared_ptr<ServedFile> served(new ServedFile);
    const auto remote = std::make_shared<RemoteFile>(opener, key ? LakeFileInfo(*key) : file);
    if (!key) {
        auto &real = remote->Open();
        served->version_tag = real.file_system.GetVersionTag(real);
        served->last_modified = real.file_system.GetLastModifiedTime(real);
        key = {file.path, real.GetFileSize(), is_lake_file ? "" : Unquoted(served->version_tag)};
        if (!is_lake_file && key->version.empty()) {
            return nullptr;
        }
    }
    served->cached =
        std::make_shared<CachedFile>(*cache, *key, warming ? Admission::PROTECTED : Admission::PROBATION,
                                     std::bind_front(&RemoteFile::Read, remote), warming ? warming->traffic : nullptr);
    served->is_complete = served->cached->IsComplete();
    served->is_storing = served->is_complete || served->cached->CanStore();
    // WARM UP SELECT fetches what it needs and no guess.
    served->wants_read_ahead = !served->is_complete && served->is_storing && !warming;
    if (warming) {
        MemoryCopy(*context.db, file.path).Clear();
    } else if (served->wants_read_ahead) {
        // Reading ahead may outlast the transaction in which secrets can be looked up.
        remote->Open();
    }
    return served;
}

ServedFile::~ServedFile() {
    if (read_ahead) {
        read_ahead->Remove(number_in_scan);
    }
}

void ServedFile::Join(std::shared_ptr<ReadAhead> scan, size_t number, std::optional<uint64_t> footer_bytes) {
    read_ahead = std::move(scan);
    number_in_scan = number;
    if (footer_bytes) {
        read_ahead->Expect(number, cached, *footer_bytes);
    } else {
        read_ahead->Add(number, cached);
    }
}

void ServedFile::Read(uint64_t offset, std::span<std::byte> out) {
    if (offset > Key().size_bytes || out.size() > Key().size_bytes - offset) {
        throw duckdb::IOException("Cannot read %llu bytes at %llu of \"%s\", which has %llu", out.size(), offset,
                                  Key().path, Key().size_bytes);
    }
    if (read_ahead) {
        read_ahead->OnRead(number_in_scan, {offset, offset + out.size()});
    }
    cached->Read(offset, out);
}

} // namespace stoker
