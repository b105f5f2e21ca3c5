#pragma once

#include "common/mutex.hpp"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <stop_token>

namespace stoker {

//! Keeps the threads that work for one pool's tasks to a number. Thread-safe.
class ThreadGate {
public:
    //! A thread inside may be waiting for work that only one outside can do. So if none of those inside has made
    //! progress for this long, in real time, another is let in.
    static constexpr std::chrono::seconds STALL{1};

    //! `tasks` is how many tasks share the threads now.
    void SetLimit(uint32_t threads, uint32_t tasks);
    //! How many threads one task should ask for.
    [[nodiscard]] uint32_t Share() const { return share; }

    //! Returns at once after a stop. Each call needs one Leave.
    void Enter(const std::stop_token &stop);
    void Leave();
    void NoteProgress() { progress++; }

private:
    Mutex mutex;
    std::condition_variable_any room;
    uint32_t limit STOKER_GUARDED_BY(mutex) = 1;
    uint32_t inside STOKER_GUARDED_BY(mutex) = 0;
    std::atomic<uint32_t> share{1};
    std::atomic<uint64_t> progress{0};
};

} // namespace stoker
