#pragma once

#include <functional>

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! Makes the session's HTTP requests throw DuckDB's interrupt, in place of another try, once `is_stopped` says so.
//!
//! DuckDB's retry loop never looks at the interrupt flag, so a store that stalls would hold a stop through every try.
//! But the loop asks the session's logger before each one, and this wraps that logger. It applies to the files that
//! are opened afterwards. DuckDB replaces the logger as each query begins and ends, so call it again after both.
void RefuseHttpRequestsOnce(duckdb::ClientContext &context, std::function<bool()> is_stopped);

} // namespace stoker
