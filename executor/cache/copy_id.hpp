#pragma once

#include "executor/cache/file_key.hpp"

#include <optional>
#include <string_view>

namespace stoker {

//! Names a file in a cache directory. All versions of a path share one, so a new version takes the old one's place.
struct CopyId {
    uint64_t high = 0;
    uint64_t low = 0;

    static CopyId Of(const FileKey &key);
    //! Nothing for a name that Name() does not give.
    static std::optional<CopyId> Parse(std::string_view name);
    [[nodiscard]] std::string Name() const;

    bool operator==(const CopyId &) const = default;
};

} // namespace stoker

template <>
struct std::hash<stoker::CopyId> {
    size_t operator()(const stoker::CopyId &id) const noexcept { return id.low; }
};
