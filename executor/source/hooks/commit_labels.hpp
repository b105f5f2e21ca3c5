#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Makes sessions outside `default` mark their lake commits with their compute group.
void RegisterCommitLabels(duckdb::ExtensionLoader &loader);

} // namespace stoker
