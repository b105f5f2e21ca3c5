#include "executor/runtime/lake_recorder.hpp"

#include "common/backoff.hpp"
#include "common/log.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/waiting.hpp"
#include "executor/runtime/locations.hpp"

#include <unistd.h>

#include <array>
#include <climits>

namespace stoker {

namespace {

using namespace std::chrono_literals;

constexpr Backoff BACKOFF{100ms, 1min};
constexpr auto STOP_PATIENCE = 2s;

} // namespace

StoreSurroundings SurroundingsOf(const StoreLocation &store) {
    StoreSurroundings surroundings;
    std::error_code ignored;
    if (!store.file.empty()) {
        surroundings.folder =
            std::filesystem::weakly_canonical(std::filesystem::absolute(store.file, ignored), ignored).parent_path();
    }
    if (store.is_shared) {
        std::array<char, HOST_NAME_MAX + 1> host{};
        gethostname(host.data(), HOST_NAME_MAX);
        surroundings.host = host.data();
        surroundings.shared_database = store.database;
    }
    surroundings.may_exist = [](const std::filesystem::path &path) {
        std::error_code error;
        return std::filesystem::status(path, error).type() != std::filesystem::file_type::not_found;
    };
    return surroundings;
}

void LakeRecorder::Wake() {
    const Lock lock(mutex);
    is_due = true;
    if (!is_running && !is_stopped) {
        thread = std::jthread([this](const std::stop_token &stop) { Run(stop); });
        is_running = true;
    }
}

void LakeRecorder::Stop() {
    Lock lock(mutex);
    changed.wait_for(lock, STOP_PATIENCE, [&]() STOKER_REQUIRES(mutex) { return !is_running || has_failed; });
    is_stopped = true;
    thread.request_stop();
}

void LakeRecorder::Join() {
    Lock lock(mutex);
    const auto ending = std::move(thread);
    lock.unlock();
}

void LakeRecorder::Run(const std::stop_token &stop) {
    MarkBackgroundThread();
    Lock lock(mutex);
    for (int64_t failures = 0; (std::exchange(is_due, false) || failures > 0) && !stop.stop_requested();) {
        lock.unlock();
        try {
            SleepUnlessStopped(BACKOFF.After(failures), stop);
            record(stop);
            failures = 0;
        } catch (const std::exception &error) {
            LogFailure("could not record a lake in the store", error);
            failures++;
        }
        lock.lock();
        has_failed = failures > 0;
        changed.notify_all();
    }
    is_running = false;
    changed.notify_all();
}

} // namespace stoker
