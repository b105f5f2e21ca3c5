#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stoker {

//! Names a local file by a hash of what it stands for.
struct CopyId {
    uint64_t high = 0;
    uint64_t low = 0;

    static CopyId Of(std::string_view text, uint64_t seed = 0);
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
