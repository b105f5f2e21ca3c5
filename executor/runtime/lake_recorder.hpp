#pragma once

#include "catalog/lake_identity.hpp"
#include "common/mutex.hpp"

#include <condition_variable>
#include <thread>

namespace stoker {

struct StoreLocation;

StoreSurroundings SurroundingsOf(const StoreLocation &store);

//! Writes the store's records of lakes when they fall due, on a thread that runs only meanwhile. Thread-safe.
//! They fall due while the store publishes a definition, and while queries are planned, where nothing may be written.
class LakeRecorder {
public:
    //! `record` throws if it fails, and is then called again after a pause.
    explicit LakeRecorder(std::function<void(const std::stop_token &)> record) : record(std::move(record)) {}

    void Wake();
    //! Gives a write that is due a moment to end, since a lake may be moved as soon as its database has closed.
    void Stop();
    //! Call it after Stop.
    void Join();

private:
    void Run(const std::stop_token &stop);

    const std::function<void(const std::stop_token &)> record;
    Mutex mutex;
    std::condition_variable_any changed;
    bool is_due STOKER_GUARDED_BY(mutex) = false;
    bool is_running STOKER_GUARDED_BY(mutex) = false;
    bool has_failed STOKER_GUARDED_BY(mutex) = false;
    bool is_stopped STOKER_GUARDED_BY(mutex) = false;
    std::jthread thread STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
