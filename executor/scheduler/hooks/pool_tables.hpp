#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

void RegisterPoolTables(duckdb::ExtensionLoader &loader);

} // namespace stoker
