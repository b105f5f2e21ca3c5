#include "common/log.hpp"

#include "common/mutex.hpp"

#include <map>

namespace stoker {

namespace {

struct Sinks {
    Mutex mutex;
    std::map<const LogSink *, std::function<void(const LogEntry &)>> writers STOKER_GUARDED_BY(mutex);
};

//! Never destroyed, since a host may close its database after static destructors have run.
Sinks &AllSinks() {
    static auto *sinks = new Sinks();
    return *sinks;
}

thread_local const LogSink *chosen_sink = nullptr;
//! A sink may write to a file, through code of ours that logs.
thread_local bool is_logging = false;

void Write(const LogEntry &entry) noexcept {
    if (is_logging) {
        return;
    }
    is_logging = true;
    try {
        auto &sinks = AllSinks();
        const Lock lock(sinks.mutex);
        for (const auto &[sink, write] : sinks.writers) {
            if (!chosen_sink || chosen_sink == sink) {
                write(entry);
            }
        }
    } catch (...) { // NOLINT(bugprone-empty-catch): a log that cannot be written has nowhere to say so.
    }
    is_logging = false;
}

} // namespace

void LogFailure(std::string_view what, const std::exception &error) noexcept {
    Write({.message = what, .cause = &error});
}

void LogFailure(std::string_view what) noexcept {
    Write({.message = what});
}

LogSink::LogSink(std::function<void(const LogEntry &)> write) {
    auto &sinks = AllSinks();
    const Lock lock(sinks.mutex);
    sinks.writers[this] = std::move(write);
}

LogSink::~LogSink() {
    auto &sinks = AllSinks();
    const Lock lock(sinks.mutex);
    sinks.writers.erase(this);
}

void LogSink::AdoptThisThread() const {
    chosen_sink = this;
}

} // namespace stoker
