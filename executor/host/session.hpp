#pragma once

#include "analyzer/environment.hpp"

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! Call it on the session's own thread.
SessionInfo ReadSession(duckdb::ClientContext &context);

//! The session's stoker_compute_group, which may be a virtual group.
std::string SessionGroup(duckdb::ClientContext &context);
void SetSessionGroup(duckdb::ClientContext &context, const std::string &group);

} // namespace stoker
