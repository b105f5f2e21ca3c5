#pragma once

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! DuckLake never frees a transaction whose commit has failed, with its connection and its inlined rows. Background
//! work loses races for as long as the process lives, and makes users lose some, so this frees those of the session.
void FreeFailedCommits(duckdb::ClientContext &context);

} // namespace stoker
