#pragma once

#include "executor/cache/file_names.hpp"
#include "executor/storage/copy_id.hpp"

#include <compare>
#include <cstdint>
#include <string>

namespace stoker {

//! One version of one file. Files with equal keys hold equal bytes.
struct FileKey {
    //! A version for asking what is cached, without asking the store. Nothing is read or stored under it.
    static constexpr const char *ANY_VERSION = "*";

    //! The full path, spelled as DuckDB opens it.
    std::string path;
    uint64_t size_bytes = 0;
    //! Empty for a file whose name says what it holds. Otherwise its endpoint and what that says of it.
    std::string version;

    std::strong_ordering operator<=>(const FileKey &) const = default;
};

//! All versions and signatures of a path share one name on disk, so a new version takes the old one's place.
inline CopyId IdOf(const FileKey &key) {
    // A file that is read both through a lake and directly gets two copies, which would else replace each other.
    return CopyId::Of(WithoutSignature(key.path), key.version.empty() ? 0 : 1);
}

//! Says on a copy which lake its file belongs to. The lake itself keeps no trace of a file that it has deleted.
inline uint64_t LakeMarkOf(std::string_view data_path) {
    return CopyId::Of(data_path).low | 1U;
}

} // namespace stoker
