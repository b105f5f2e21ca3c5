#pragma once

#include <string>

namespace duckdb {
class ClientContext;
class LogicalGet;
} // namespace duckdb

// No SQL can run in a session that is planning a statement, so these call the callbacks of DuckLake's function.
namespace stoker {

inline constexpr const char *SET_COMMIT_MESSAGE = "ducklake_set_commit_message";

//! Labels the commit that the session's open transaction will make to the lake, with no author and no message.
void SetCommitExtraInfo(duckdb::ClientContext &session, const std::string &alias, const std::string &extra_info);

//! Gives a user's bound call of SET_COMMIT_MESSAGE this `extra_info`, unless it has one.
void DefaultCommitExtraInfo(duckdb::ClientContext &session, duckdb::LogicalGet &call, const std::string &extra_info);

} // namespace stoker
