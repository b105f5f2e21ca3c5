#pragma once

namespace duckdb {
class ClientContext;
}

// Tells the threads and connections of background work from users'.
namespace stoker {

//! While it lives, InBackgroundWork is true on this thread.
class BackgroundScope {
public:
    BackgroundScope();
    BackgroundScope(const BackgroundScope &) = delete;
    BackgroundScope &operator=(const BackgroundScope &) = delete;
    ~BackgroundScope();
};

//! True on a thread that Stoker started.
bool IsBackgroundThread();

//! True for a BackgroundConnection, and for one that DuckLake opened on its behalf.
bool IsBackground(duckdb::ClientContext &context);
//! Call it first on each thread that Stoker starts. Connections opened there are then never taken for a user's.
void MarkBackgroundThread();
//! True on such a thread, and on any thread while it is inside a BackgroundConnection's call.
bool InBackgroundWork();
//! For the hook that sees each new connection.
void MarkBackground(duckdb::ClientContext &context);

} // namespace stoker
