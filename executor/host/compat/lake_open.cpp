#include "executor/host/compat/lake_open.hpp"

namespace stoker {

std::optional<LakeOpen> LakeOpenOf(const duckdb::OpenFileInfo &file) {
    if (!file.extended_info) {
        return std::nullopt;
    }
    const auto option = [&](const char *name) -> const duckdb::Value * {
        const auto found = file.extended_info->options.find(name);
        return found == file.extended_info->options.end() || found->second.IsNull() ? nullptr : &found->second;
    };
    const auto *tag = option("etag");
    const auto *time = option("last_modified");
    if (!tag || !time || !tag->ToString().empty() || time->GetValue<duckdb::timestamp_t>().value != 0) {
        return std::nullopt;
    }
    LakeOpen open;
    const auto *download = option("force_full_download");
    open.is_download = download && download->GetValue<bool>();
    open.is_iceberg = option("sequence_number") || (open.is_download && file.path.ends_with(".avro"));
    open.is_manifest_list = open.is_iceberg && !option("sequence_number");
    if (const auto *size = option("file_size"); size && !open.is_download && size->GetValue<uint64_t>() > 0) {
        open.size_bytes = size->GetValue<uint64_t>();
    }
    if (const auto *footer = option("footer_size")) {
        open.footer_bytes = footer->GetValue<uint64_t>();
    }
    if (const auto *snapshot = option("snapshot_id")) {
        open.snapshot_id = snapshot->GetValue<int64_t>();
    }
    return open;
}

duckdb::OpenFileInfo WithVersion(duckdb::OpenFileInfo file, const std::optional<StoreVersion> &version) {
    // The caller's options are shared, and must stay as they are.
    auto info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
    if (file.extended_info) {
        *info = *file.extended_info;
    }
    if (version) {
        info->options["file_size"] = duckdb::Value::UBIGINT(version->size_bytes);
        // A local file's tag is binary.
        const auto &tag = version->tag;
        info->options["etag"] = duckdb::Value::StringIsValid(tag) ? duckdb::Value(tag) : duckdb::Value::BLOB_RAW(tag);
        info->options["last_modified"] = duckdb::Value::TIMESTAMP(version->last_modified);
    } else {
        for (const auto *name : {"file_size", "etag", "last_modified"}) {
            info->options.erase(name);
        }
    }
    file.extended_info = std::move(info);
    return file;
}

} // namespace stoker
