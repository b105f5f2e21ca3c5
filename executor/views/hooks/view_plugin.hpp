#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Adds the hooks that guard views and watch their sources, and `system.view_refreshes`.
void RegisterViews(duckdb::ExtensionLoader &loader);

} // namespace stoker
