#include "executor/storage/disk_watcher.hpp"

#include <algorithm>
#include <condition_variable>

namespace stoker {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds SHORTEST_PAUSE{20};
constexpr milliseconds LONGEST_PAUSE{1000};
//! A fast writer's pace.
constexpr int64_t BYTES_IN_A_MILLISECOND = 2 << 20;

void Watch(DiskBudget &budget, const std::filesystem::path &path, const std::stop_token &stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    auto pause = SHORTEST_PAUSE;
    while (!stop.stop_requested()) {
        budget.Relieve(path);
        // If the disk is still short, there is nothing left to give.
        const auto room_bytes = budget.RoomBytes(path);
        pause = std::clamp(room_bytes < 0 ? 2 * pause : milliseconds(room_bytes / BYTES_IN_A_MILLISECOND),
                           SHORTEST_PAUSE, LONGEST_PAUSE);
        never.wait_for(lock, stop, pause, [] { return false; });
    }
}

} // namespace

DiskWatcher::DiskWatcher(DiskBudget &budget, std::filesystem::path path, std::function<void()> first)
    : thread([&budget, path = std::move(path), first = std::move(first)](const std::stop_token &stop) {
          first();
          Watch(budget, path, stop);
      }) {}

} // namespace stoker
