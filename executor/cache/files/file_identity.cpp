#include "executor/cache/files/file_identity.hpp"

#include "common/sql_text.hpp"
#include "executor/cache/block_cache.hpp"
#include "executor/cache/file_names.hpp"
#include "executor/cache/files/endpoint.hpp"
#include "executor/host/compat/file_system_order.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/instance_state.hpp"

#include <fmt/format.h>

namespace stoker {
namespace {

bool IsInObjectStore(const std::string &path) {
    return duckdb::FileSystem::IsRemoteFile(path) || path.starts_with("abfs://");
}

bool IsLocal(const std::string &path) {
    return path.find("://") == std::string::npos || path.starts_with("file://") || path.starts_with("memory://");
}

template <class Value>
Value SettingOf(duckdb::FileOpener &opener, const char *name) {
    duckdb::Value value;
    return opener.TryGetCurrentSetting(name, value) && !value.IsNull() ? value.GetValue<Value>() : Value();
}

//! With these settings httpfs does not check what it fetches against the tag.
bool SkipsTagChecks(duckdb::FileOpener &opener, uint64_t size_bytes) {
    return SettingOf<bool>(opener, "unsafe_disable_etag_checks") || SettingOf<bool>(opener, "force_download") ||
           size_bytes < SettingOf<uint64_t>(opener, "force_download_threshold");
}

bool IsStrongTag(const std::string &tag) {
    return !UnquotedTag(tag).empty() && !tag.starts_with("W/") && !tag.starts_with("w/");
}

FileKey KeyFor(const std::string &path, const std::string &endpoint, const StoreVersion &version) {
    // A listing may give the time more exactly than the file does, so it counts only where no tag does the job.
    const auto time = IsStrongTag(version.tag) && !IsLocal(path) ? 0 : version.last_modified.value;
    return {path, version.size_bytes, fmt::format("{}\n{}\n{}", endpoint, UnquotedTag(version.tag), time)};
}

//! Sets the obstacle unless equal versions of this file mean equal bytes, and each range can be held to one.
void JudgeVersion(duckdb::FileOpener &opener, const std::string &path, Identity &identity) {
    const auto &version = identity.version;
    if (IsHttpfs(identity.remote->Open().file_system.GetName())) {
        if (SkipsTagChecks(opener, version.size_bytes)) {
            identity.obstacle = "DuckDB is set to fetch it without checking its ETag";
        } else if (!IsStrongTag(version.tag)) {
            identity.obstacle = "its store gives no strong ETag";
        }
    } else if (IsLocal(path) || !IsStrongTag(version.tag)) {
        const std::chrono::microseconds age(duckdb::Timestamp::GetCurrentTimestamp().value -
                                            std::max<int64_t>(version.last_modified.value, 0));
        if (version.last_modified.value <= 0) {
            identity.obstacle = "its store gives neither a tag nor a time";
        } else if (age < SETTLING_TIME) {
            identity.obstacle = "its time is too recent to tell it from a later version";
            identity.is_too_new = identity.may_pass = true;
        }
    }
}

Identity IdentifyByName(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, BlockCache &cache) {
    const auto lake = LakeOpenOf(file);
    Identity identity{.remote = std::make_shared<RemoteFile>(opener, file)};
    if (lake && lake->size_bytes) {
        identity.key = {file.path, *lake->size_bytes};
        return identity;
    }
    // What a download fetches is of the file's own size, so only a whole copy may stand for it.
    identity.key = cache.FindNamedFile(file.path);
    if (identity.key && !lake) {
        identity.remote = std::make_shared<RemoteFile>(opener, WithVersion(file, {{identity.key->size_bytes}}));
    } else if (!identity.key || cache.CachedBytes(*identity.key) != identity.key->size_bytes) {
        identity.key = {file.path, identity.remote->Open().GetFileSize()};
        identity.was_asked = true;
    }
    return identity;
}

Identity IdentifyByVersion(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, BlockCache &cache,
                           std::optional<AttachedSnapshot> moment) {
    const auto checked = InstanceState<CheckedVersions>(*opener.TryGetDatabase());
    const auto lake = LakeOpenOf(file);
    const auto endpoint = EndpointOf(opener, file.path);
    Identity identity{.remote = std::make_shared<RemoteFile>(opener, lake ? WithVersion(file, std::nullopt) : file)};

    // With nothing cached, an old answer would save one request and might fail the rest.
    const auto known = moment && !IsLocal(file.path) ? checked->Find(file.path, endpoint, *moment) : std::nullopt;
    if (known && !SkipsTagChecks(opener, known->size_bytes) &&
        cache.CachedBytes(KeyFor(file.path, endpoint, *known)) > 0) {
        identity.version = *known;
    } else {
        identity.version = identity.remote->Version();
        identity.was_asked = true;
        JudgeVersion(opener, file.path, identity);
        checked->Record(file.path, endpoint, identity.version, identity.obstacle.empty() ? moment : std::nullopt);
    }
    if (lake && lake->size_bytes != identity.version.size_bytes) {
        identity.obstacle = fmt::format("it has {} bytes, where its lake says {}", identity.version.size_bytes,
                                        lake->size_bytes.value_or(0));
        identity.is_too_new = false;
        identity.may_pass = true;
    }
    if (identity.obstacle.empty()) {
        identity.key = KeyFor(file.path, endpoint, identity.version);
        identity.remote->Pin(identity.version, [checked, path = file.path] { checked->Forget(path); });
    }
    return identity;
}

} // namespace

bool NeedsCaching(duckdb::DatabaseInstance &database, const std::string &path) {
    duckdb::Value is_on;
    return !IsLocal(path) || ((path.ends_with(".parquet") || path.ends_with(".puffin")) &&
                              database.TryGetCurrentSetting("stoker_cache_local_files", is_on) && !is_on.IsNull() &&
                              is_on.GetValue<bool>());
}

bool IsBehindTheCache(duckdb::DatabaseInstance &database, const std::string &path) {
    // Under a scheme that we do not know, a path may be anything, such as a member of an archive.
    return NeedsCaching(database, path) && (IsLocal(path) || IsInObjectStore(path) || IsNamedByDuckLake(path));
}

Trust TrustIn(duckdb::ClientContext &context, const duckdb::OpenFileInfo &file, bool wants_metadata) {
    if (!IsBehindTheCache(*context.db, file.path)) {
        return Trust::NONE;
    }
    if (const auto lake = LakeOpenOf(file)) {
        if (lake->is_iceberg ? HasUuidInName(file.path) : IsNamedByDuckLake(file.path)) {
            return Trust::BY_NAME;
        }
        return lake->size_bytes ? Trust::ASK_ONCE : Trust::NONE;
    }
    // DuckLake opens puffin files by their path alone, and Stoker's own queries open its other files so.
    if (!wants_metadata && IsNamedByDuckLake(file.path) &&
        (BaseName(file.path).ends_with(".puffin") || IsBackground(context))) {
        return Trust::BY_NAME;
    }
    const auto name = FoldCase(BaseName(file.path));
    // So does Iceberg, and its manifests are also read by plain read_avro.
    const bool is_of_iceberg =
        name.ends_with(".puffin") || (name.ends_with(".avro") && file.path.ends_with("/metadata/" + name));
    if (!wants_metadata && is_of_iceberg && IsInObjectStore(file.path) && HasUuidInName(file.path)) {
        return Trust::BY_NAME;
    }
    return IsInObjectStore(file.path) && (name.ends_with(".parquet") || name.ends_with(".parq")) ? Trust::ASK_ALWAYS
                                                                                                 : Trust::NONE;
}

Trust TrustInTablesFile(duckdb::ClientContext &context, const duckdb::OpenFileInfo &file) {
    const auto trust = TrustIn(context, file);
    return trust == Trust::ASK_ALWAYS && HasUuidInName(file.path) ? Trust::BY_NAME : trust;
}

Identity Identify(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, Trust trust, BlockCache &cache,
                  std::optional<AttachedSnapshot> moment) {
    switch (trust) {
    case Trust::BY_NAME:
        return IdentifyByName(opener, file, cache);
    case Trust::ASK_ONCE:
        return IdentifyByVersion(opener, file, cache, moment);
    case Trust::ASK_ALWAYS:
        return IdentifyByVersion(opener, file, cache, std::nullopt);
    case Trust::NONE:
        break;
    }
    return {.obstacle = "under its scheme only the files that DuckLake has named are cached"};
}

void ForgetVersion(duckdb::DatabaseInstance &database, const std::string &path) {
    InstanceState<CheckedVersions>(database)->Forget(path);
}

} // namespace stoker
