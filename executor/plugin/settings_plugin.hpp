#pragma once

#include <memory>
#include <string>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

class Clock;
class RuntimeKeeper;

//! Adds the stoker_* settings, and returns a keeper that follows them.
std::shared_ptr<RuntimeKeeper> RegisterSettings(duckdb::DatabaseInstance &database, std::shared_ptr<Clock> clock);

//! Puts a session in a group that is known to exist.
void EnterGroup(duckdb::ClientContext &context, const std::string &group);

} // namespace stoker
