#pragma once

#include "analyzer/environment.hpp"

namespace duckdb {
struct AttachInfo;
class ClientContext;
class Value;
} // namespace duckdb

namespace stoker {

//! Call it on the session's own thread.
SessionInfo ReadSession(duckdb::ClientContext &context);

//! It does not check that the schemas exist.
void SetSearchPath(duckdb::ClientContext &context, const std::vector<SearchPathEntry> &path);

//! The session's stoker_compute_group, which may be a virtual group.
std::string SessionGroup(duckdb::ClientContext &context);

//! Sets an extension's setting for one session, without its checks. Does nothing if there is no such setting.
void SetSessionValue(duckdb::ClientContext &context, const std::string &setting, const duckdb::Value &value);

//! The name that the statement will give its database.
std::string AliasOf(duckdb::ClientContext &context, const duckdb::AttachInfo &attach);

} // namespace stoker
