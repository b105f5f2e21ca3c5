#pragma once

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! For each connection that DuckLake may have opened for a user, to reach a lake's metadata.
//!
//! A SQLite transaction that has read cannot write once any other has committed, and DuckLake does not retry it. So a
//! user's transaction keeps our commits out from its first use of the lake. Without a write-ahead log readers and
//! commits also block each other, so there a query keeps our commits out too, and a commit keeps our readers out.
//! On the other catalogs a write only takes its turn: see CommitTurns.
void WatchForCatalogClaims(duckdb::ClientContext &context);

} // namespace stoker
