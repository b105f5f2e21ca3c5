#pragma once

#include <duckdb.hpp>

#include <string>

namespace stoker {

//! Runs one statement in the context's open transaction, from its QueryEnd hook. Throws if it fails.
//!
//! There the context has no query, but it is still locked, so every public way to run one would wait for ever.
duckdb::unique_ptr<duckdb::MaterializedQueryResult> QueryFromHook(duckdb::ClientContext &context,
                                                                  const std::string &sql);

} // namespace stoker
