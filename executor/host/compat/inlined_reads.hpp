#pragma once

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! On PostgreSQL, DuckLake looks at the columns of a failed read of inlined rows before its error. That is an internal
//! error, which invalidates the whole database, and a refresh meets it when a server goes down or a table is flushed.
//! So on DuckLake's connection such a read throws, with the error that DuckLake gives for the other catalogs.
void ThrowOnFailedInlinedReads(duckdb::ClientContext &metadata_context);

} // namespace stoker
