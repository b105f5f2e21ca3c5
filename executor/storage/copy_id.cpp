#include "executor/storage/copy_id.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <charconv>

namespace stoker {

CopyId CopyId::Of(std::string_view text, uint64_t seed) {
    const auto hash = XXH3_128bits_withSeed(text.data(), text.size(), seed);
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
