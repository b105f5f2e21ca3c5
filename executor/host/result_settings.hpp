#pragma once

#include <map>
#include <string>
#include <string_view>

namespace duckdb {
class ClientContext;
}

namespace stoker {

// DuckDB's settings that can change the rows of a query, apart from the search path and the time zone.

using ResultSettings = std::map<std::string, std::string>;

//! Those that are not at their defaults in this session, whether it set them or SET GLOBAL did.
ResultSettings ChangedResultSettings(duckdb::ClientContext &context);
//! Gives the session these values. The other settings follow SET GLOBAL, or else take their defaults.
void AdoptResultSettings(duckdb::ClientContext &context, const ResultSettings &settings, bool follows_globals);
//! Takes an alias too, such as `null_order`.
bool IsResultSetting(const std::string &name);

} // namespace stoker
