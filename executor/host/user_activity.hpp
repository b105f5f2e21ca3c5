#pragma once

#include <functional>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! For each connection of a user's.
void WatchActivity(duckdb::ClientContext &context);
//! The session's present statement only waits for Stoker, so it is no reason for background work to yield.
void NoteWaitsForStoker(duckdb::ClientContext &context);

//! Gives a function that takes no lock, and says whether a user's query is running. A result that is open and is not
//! being read does not count, and a gap of a few milliseconds between two queries does.
std::function<bool()> UserSignalOf(duckdb::DatabaseInstance &database);

} // namespace stoker
