#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace stoker {

//! Lets DuckDB parse our statements and lookup joins. A script with neither reaches DuckDB's parser untouched.
void RegisterParser(duckdb::ExtensionLoader &loader);

} // namespace stoker
