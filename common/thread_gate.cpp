#include "common/thread_gate.hpp"

#include <algorithm>

namespace stoker {

void ThreadGate::SetLimit(uint32_t threads, uint32_t tasks) {
    const Lock lock(mutex);
    limit = threads;
    share = std::max(threads / std::max(tasks, 1U), 1U);
    room.notify_all();
}

void ThreadGate::Enter(const std::stop_token &stop) {
    Lock lock(mutex);
    const auto has_room = [&]() STOKER_REQUIRES(mutex) { return inside < limit; };
    uint64_t seen = progress;
    while (!room.wait_for(lock, stop, STALL, has_room) && !stop.stop_requested() && seen != progress) {
        seen = progress;
    }
    inside++;
    progress++;
}

void ThreadGate::Leave() {
    const Lock lock(mutex);
    inside--;
    room.notify_one();
}

} // namespace stoker
