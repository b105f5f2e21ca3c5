#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

void RegisterTaskTables(duckdb::ExtensionLoader &loader);

} // namespace stoker
