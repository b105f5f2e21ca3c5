#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace duckdb {
class LogicalGet;
}

namespace stoker {

//! The snapshot of which the scan reads a whole lake table. Nothing for any other scan, such as one of changes.
//!
//! A plan does not keep its AT clause, and DuckLake uses one function for all of its scans. Both facts are only in the
//! function's private state, so this reads them from the form in which DuckLake serializes that.
std::optional<int64_t> SnapshotOfWholeTableScan(const duckdb::LogicalGet &scan);

//! The private state of a scan whose function can serialize that.
std::string SerializedScan(const duckdb::LogicalGet &scan);

//! Whether it is any kind of scan of a lake table. It is cheap enough to ask of every scan.
bool IsLakeScanFunction(const duckdb::LogicalGet &scan);

} // namespace stoker
