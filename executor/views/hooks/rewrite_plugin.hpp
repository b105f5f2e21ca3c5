#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds the passes that answer queries from views, stoker_rewrite, and the function behind EXPLAIN REWRITE.
void RegisterRewriting(duckdb::ExtensionLoader &loader);

} // namespace stoker
