#pragma once

#include <cstdint>
#include <string_view>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

// After an ALTER, a flush drops the table of inlined rows that it has emptied, and tells only its own process. The
// others go on reading that table, and fail, for as long as they keep the schema. Workers and readers keep it for good.
namespace stoker {

//! If the connection turns out to be DuckLake's to its metadata, its failures go to ForgetSchemaIfStale.
void WatchForStaleSchemas(duckdb::ClientContext &context);

//! If the error is of that kind, the lake's next transaction loads its schema again. It never throws.
void ForgetSchemaIfStale(duckdb::ClientContext &metadata_context, std::string_view error);
//! How often that has happened. Work that failed while this grew should try again, whatever error DuckLake gave it.
uint64_t CountStaleSchemas(duckdb::DatabaseInstance &database);

} // namespace stoker
