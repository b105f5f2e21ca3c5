#pragma once

#include <duckdb.hpp>

#include <string>
#include <vector>

namespace stoker {

//! Runs a system table function through its callbacks, on this thread and in the context's open transaction.
//! No statement is parsed, planned or scheduled, so it is cheap, and it works while the session is in one.
//! For functions with one signature and few rows. The arguments are not cast.
std::vector<std::vector<duckdb::Value>> CallTableFunction(duckdb::ClientContext &context, const std::string &name,
                                                          duckdb::vector<duckdb::Value> arguments,
                                                          duckdb::named_parameter_map_t named = {});

} // namespace stoker
