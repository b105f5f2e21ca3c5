#pragma once

#include "executor/plugin/engine.hpp"

namespace stoker::testing {

constexpr EngineOptions::Time START_TIME = std::chrono::sys_days(std::chrono::January / 1 / 2026);

//! What makes a test repeatable anywhere: a manual clock, UTC and no downloads.
inline EngineOptions TestOptions(std::string database = {}) {
    return {.database = std::move(database),
            .settings = {{"autoinstall_known_extensions", "false"}, {"TimeZone", "UTC"}},
            .manual_clock = START_TIME};
}

} // namespace stoker::testing
