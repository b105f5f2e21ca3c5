#pragma once

#include <duckdb.hpp>

#include <string>
#include <vector>

namespace stoker {

//! Runs a system table function through its callbacks, on this thread and in the context's open transaction.
//! No statement is parsed, planned or scheduled, so it is cheap, and it works while the session is in one.
//! For functions with one signature. The arguments are not cast.
duckdb::unique_ptr<duckdb::MaterializedQueryResult> RunTableFunction(duckdb::ClientContext &context,
                                                                     const std::string &name,
                                                                     duckdb::vector<duckdb::Value> arguments,
                                                                     duckdb::named_parameter_map_t named = {});
//! The same, for few rows.
std::vector<std::vector<duckdb::Value>> CallTableFunction(duckdb::ClientContext &context, const std::string &name,
                                                          duckdb::vector<duckdb::Value> arguments,
                                                          duckdb::named_parameter_map_t named = {});

} // namespace stoker
