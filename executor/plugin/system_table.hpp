#pragma once

#include "common/time.hpp"

#include <duckdb.hpp>

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace stoker {

class Runtime;

struct SystemColumn {
    std::string name;
    duckdb::LogicalType type;
};

//! Each value is cast to its column's type.
using SystemRows = std::vector<std::vector<duckdb::Value>>;

struct SystemScan {
    Runtime &runtime;
    //! Requested on Ctrl-C.
    std::stop_token stop;
    std::vector<duckdb::Value> arguments;
};

//! Runs at each execution, on a thread of its own, so it may wait for the feed or the cluster.
using SystemReader = std::function<SystemRows(const SystemScan &)>;

//! What a scan does if the store has never been readable.
enum class WithoutDefinitions { FAIL, READ };

//! Adds `system.<name>`, a view of the table function `stoker_<name>()`.
void RegisterSystemTable(duckdb::ExtensionLoader &loader, const std::string &name, std::vector<SystemColumn> columns,
                         SystemReader read, WithoutDefinitions without_definitions = WithoutDefinitions::FAIL);
//! Adds only a table function, for a SHOW that no view can express.
void RegisterSystemFunction(duckdb::ExtensionLoader &loader, const std::string &function,
                            const duckdb::vector<duckdb::LogicalType> &arguments, std::vector<SystemColumn> columns,
                            SystemReader read, WithoutDefinitions without_definitions = WithoutDefinitions::FAIL);

//! Times in system tables are TIMESTAMPTZ.
duckdb::Value TimeOrNull(const std::optional<TimePoint> &time);
//! A BIGINT of milliseconds.
duckdb::Value MillisecondsOrNull(const std::optional<Duration> &duration);
//! NULL for empty text.
duckdb::Value TextOrNull(const std::string &text);

template <class Number>
duckdb::Value IntegerOrNull(const std::optional<Number> &number) {
    return number ? duckdb::Value::BIGINT(static_cast<int64_t>(*number)) : duckdb::Value(duckdb::LogicalType::BIGINT);
}

} // namespace stoker
