#pragma once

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

} // namespace stoker
