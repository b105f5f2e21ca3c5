#pragma once

#include <mutex>

#pragma clang diagnostic error "-Wthread-safety"

// Clang checks these at compile time. It checks a lambda as a function of its own, so one that runs under a lock, such
// as a wait's predicate, must say so: `[&]() STOKER_REQUIRES(mutex) { ... }`.
#define STOKER_GUARDED_BY(mutex) __attribute__((guarded_by(mutex)))
#define STOKER_REQUIRES(...) __attribute__((requires_capability(__VA_ARGS__)))
#define STOKER_EXCLUDES(...) __attribute__((locks_excluded(__VA_ARGS__)))

namespace stoker {

//! A std::mutex that fields can name in STOKER_GUARDED_BY. Take it with Lock.
class __attribute__((capability("mutex"))) Mutex {
public:
    void lock() __attribute__((acquire_capability())) { mutex.lock(); }
    void unlock() __attribute__((release_capability())) { mutex.unlock(); }

private:
    std::mutex mutex;
};

//! Holds a Mutex for a scope, and can let go of it in between. std::condition_variable_any waits on it.
class __attribute__((scoped_lockable)) Lock {
public:
    explicit Lock(Mutex &mutex) __attribute__((acquire_capability(mutex))) : held(mutex) {}
    Lock(const Lock &) = delete;
    Lock &operator=(const Lock &) = delete;
    ~Lock() __attribute__((release_capability())) {}

    void lock() __attribute__((acquire_capability())) { held.lock(); }
    void unlock() __attribute__((release_capability())) { held.unlock(); }

private:
    std::unique_lock<Mutex> held;
};

} // namespace stoker
