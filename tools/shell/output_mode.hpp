#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace stoker::shell {

enum class OutputMode { AUTO, BOX, LINE, CSV, JSON, RAW };

inline constexpr std::array<std::pair<std::string_view, OutputMode>, 6> OUTPUT_MODES{{
    {"auto", OutputMode::AUTO},
    {"box", OutputMode::BOX},
    {"line", OutputMode::LINE},
    {"csv", OutputMode::CSV},
    {"json", OutputMode::JSON},
    {"raw", OutputMode::RAW},
}};

} // namespace stoker::shell
