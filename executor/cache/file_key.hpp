#pragma once

#include "executor/storage/copy_id.hpp"

#include <compare>
#include <cstdint>
#include <string>

namespace stoker {

//! One version of one file. Files with equal keys hold equal bytes.
struct FileKey {
    //! The full path, spelled as DuckDB opens it.
    std::string path;
    uint64_t size_bytes = 0;
    //! Empty for a lake's file, which never changes. Otherwise the store's version tag.
    std::string version;

    std::strong_ordering operator<=>(const FileKey &) const = default;
};

//! All versions of a path share one name on disk, so a new version takes the old one's place.
inline CopyId IdOf(const FileKey &key) {
    // A file that is read both through a lake and directly gets two copies, which would else replace each other.
    return CopyId::Of(key.path, key.version.empty() ? 0 : 1);
}

} // namespace stoker
