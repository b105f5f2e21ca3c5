#pragma once

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! Makes the tasks of the statement that the session is binding run one at a time.
//!
//! DuckLake flushes its tables in parallel, and each adds itself to one list with no lock, which corrupts the heap.
//! Each view has a table with an inlined row, so views make that likely. DuckDB's `threads` is the whole database's.
void RunStatementSerially(duckdb::ClientContext &context);

} // namespace stoker
