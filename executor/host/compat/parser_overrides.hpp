#pragma once

#include <duckdb/parser/parser_extension.hpp>

namespace stoker {

//! Makes other extensions' parser overrides act only in strict mode, now and when `autocomplete` loads. Call it before
//! turning overrides on, with the one that is to stay awake.
//!
//! The setting that we need also wakes the experimental parser in `autocomplete`, which is ten times slower and reads
//! DROP MATERIALIZED VIEW as DROP VIEW. DuckDB cannot turn off one override, so this changes its entry in place.
void KeepOtherOverridesAsleep(duckdb::DatabaseInstance &database, duckdb::parser_override_function_t own);

} // namespace stoker
