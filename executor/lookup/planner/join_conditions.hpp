#pragma once

#include "executor/lookup/planner/lookup_table.hpp"

#include <duckdb/planner/expression/bound_columnref_expression.hpp>

namespace stoker {

using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

//! A join's conditions, as a lookup needs them.
struct JoinConditions {
    //! What to probe with for each of the key's columns, in that column's type.
    Expressions key;
    Expressions others;
    //! Why a lookup cannot serve them, or empty.
    std::string obstacle;
};

//! Copies the conditions of a comparison join or an any-join, and those that DuckDB has moved to a filter over the
//! table. Throws SqlError if a column of the key has no equality.
JoinConditions SplitConditions(duckdb::LogicalOperator &join, const LookupTable &table,
                               const duckdb::vector<duckdb::column_t> &key_columns);

//! The column that the expression reads, bare or through a cast that gives each value one of its own. Else null.
const duckdb::BoundColumnRefExpression *ColumnKeptApart(const duckdb::Expression &expression);

//! The columns under `table_index` that the expression reads.
duckdb::unordered_set<duckdb::idx_t> ColumnsRead(const duckdb::Expression &expression, duckdb::idx_t table_index);

} // namespace stoker
