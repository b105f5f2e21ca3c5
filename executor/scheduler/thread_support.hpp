#pragma once

#include "common/log.hpp"

#include <thread>
#include <utility>

namespace stoker {

//! For callbacks on our threads. They have no caller to report to, and an escaping exception would end the host.
template <class Callback, class... Args>
void CallLoggingErrors(const Callback &callback, Args &&...args) noexcept {
    try {
        if (callback) {
            callback(std::forward<Args>(args)...);
        }
    } catch (const std::exception &error) {
        LogFailure("a background callback failed", error);
    } catch (...) {
        LogFailure("a background callback failed");
    }
}

//! A callback may itself shut the scheduler down, and a thread cannot join itself.
inline void JoinUnlessSelf(std::thread &thread) {
    if (thread.get_id() == std::this_thread::get_id()) {
        thread.detach();
    } else if (thread.joinable()) {
        thread.join();
    }
}

} // namespace stoker
