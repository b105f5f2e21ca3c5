#pragma once

#include <duckdb/common/open_file_info.hpp>
#include <duckdb/common/types/timestamp.hpp>

#include <optional>

// DuckLake and Iceberg tell httpfs what they know of a file through the options of its open. No interface names these
// options. The tests of tests/system/cache count requests, and fail if their meaning changes.
namespace stoker {

//! What a store says of a file.
struct StoreVersion {
    uint64_t size_bytes = 0;
    std::string tag;
    duckdb::timestamp_t last_modified{0};

    bool operator==(const StoreVersion &) const = default;
};

//! What the options of a lake's open say.
struct LakeOpen {
    //! Nothing if the lake does not know it, which DuckLake says with a 0, or if the file's own size is to count.
    std::optional<uint64_t> size_bytes;
    //! The file is to be downloaded whole, as Iceberg's manifests are.
    bool is_download = false;
    bool is_iceberg = false;
    bool is_manifest_list = false;
    uint64_t footer_bytes = 0;
    //! The DuckLake commit that added a data file.
    std::optional<int64_t> snapshot_id;

    bool operator==(const LakeOpen &) const = default;
};

//! Nothing unless the file is opened as a lake's, which is with an empty tag and a time of zero.
std::optional<LakeOpen> LakeOpenOf(const duckdb::OpenFileInfo &file);

//! The same open with its other options. Given a version, httpfs makes no request to open the file, and refuses ranges
//! that have another tag. Given none, it asks the store. A version with only a size makes it a lake's open.
duckdb::OpenFileInfo WithVersion(duckdb::OpenFileInfo file, const std::optional<StoreVersion> &version);

} // namespace stoker
