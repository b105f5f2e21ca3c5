#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Watches users' statements: refuses those that would write to a materialized view, and after each commit tells the
//! view service what was changed, dropped, attached or detached.
void RegisterWriteWatcher(duckdb::ExtensionLoader &loader);

} // namespace stoker
