#pragma once

#include "common/time.hpp"

#include <atomic>
#include <cstdint>

namespace stoker {

inline constexpr const char *COMPUTE_GROUP_SETTING = "stoker_compute_group";

//! The settings that take effect while work runs. Read each when it is needed.
struct Settings {
    std::atomic<Duration> poll_interval{std::chrono::milliseconds(100)};
    std::atomic<Duration> remote_poll_interval{std::chrono::seconds(5)};
    std::atomic<bool> cache_local_files{false};
    std::atomic<uint32_t> max_background_tasks{16};
};

} // namespace stoker
