#include "executor/cache/copy_id.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <charconv>

namespace stoker {

CopyId CopyId::Of(const FileKey &key) {
    // A file that is read both through a lake and directly gets two copies, which would else replace each other.
    const auto hash = XXH3_128bits_withSeed(key.path.data(), key.path.size(), key.version.empty() ? 0 : 1);
    return {hash.high64, hash.low64};
}

std::optional<CopyId> CopyId::Parse(std::string_view name) {
    constexpr size_t DIGITS = 16;
    if (name.size() != 2 * DIGITS) {
        return std::nullopt;
    }
    CopyId id;
    std::from_chars(name.begin(), name.begin() + DIGITS, id.high, 16);
    std::from_chars(name.begin() + DIGITS, name.end(), id.low, 16);
    return id.Name() == name ? std::optional(id) : std::nullopt;
}

std::string CopyId::Name() const {
    return fmt::format("{:016x}{:016x}", high, low);
}

} // namespace stoker
