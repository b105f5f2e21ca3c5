#pragma once

#include <exception>
#include <functional>
#include <string_view>

// For what has no caller to be told. In a database these reach DuckDB's logger, under the type `Stoker`, and with
// credentials hidden. They are safe under any lock, and never throw.
namespace stoker {

//! `what` says what was not done, as in "could not read the store".
void LogFailure(std::string_view what, const std::exception &error) noexcept;
void LogFailure(std::string_view what) noexcept;

struct LogEntry {
    std::string_view message;
    //! May be null.
    const std::exception *cause = nullptr;
};

//! Receives the log while it lives, one entry at a time. A process has one for each database.
class LogSink {
public:
    explicit LogSink(std::function<void(const LogEntry &)> write);
    LogSink(const LogSink &) = delete;
    LogSink &operator=(const LogSink &) = delete;
    ~LogSink();

    //! From now on this thread's entries come here alone. Those of a thread that chose no sink go to all of them.
    void AdoptThisThread() const;
};

} // namespace stoker
