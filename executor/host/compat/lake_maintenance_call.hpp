#pragma once

#include <duckdb.hpp>

#include <string>
#include <vector>

namespace stoker {

//! A call of one of DuckLake's maintenance functions. The first argument names the lake.
struct MaintenanceCall {
    using Rows = std::vector<std::vector<duckdb::Value>>;

    std::string function;
    duckdb::vector<duckdb::Value> arguments;
    duckdb::named_parameter_map_t named_arguments;
};

//! Runs the call on a new connection with the session's settings, and again if it loses to another commit.
//!
//! Later tries keep other commits waiting, so that nobody can starve it. A merge or a rewrite can be long, so it is
//! first split by table, and only a table that loses again holds the others up.
MaintenanceCall::Rows RunUntilCommitted(duckdb::ClientContext &session, const MaintenanceCall &call);

//! True for that new connection.
bool IsRunningMaintenance(duckdb::ClientContext &context);

} // namespace stoker
