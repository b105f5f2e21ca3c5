#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace stoker::fuzz {

//! Aborts, which makes libFuzzer save the input.
inline void Check(bool holds, const char *property) {
    if (!holds) {
        std::fprintf(stderr, "broken property: %s\n", property);
        std::abort();
    }
}

inline std::string_view AsText(const uint8_t *data, size_t size) {
    return {reinterpret_cast<const char *>(data), size};
}

} // namespace stoker::fuzz
