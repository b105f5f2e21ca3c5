#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

//! A plan for DuckDB to optimize and run. It gives the relation's columns in order, under `table_index`, or one
//! constant if the relation has none. It reads the relation's buffers in place.
duckdb::unique_ptr<duckdb::LogicalOperator> Lower(duckdb::Binder &binder, const Relation &relation,
                                                  duckdb::idx_t table_index);

} // namespace stoker::incremental
