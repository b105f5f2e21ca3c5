#pragma once

#include <duckdb.hpp>

#include <functional>
#include <string>

namespace duckdb {
class LogicalGet;
}

namespace stoker {

//! Binds one SELECT, and turns its subqueries into joins. No public call stops there; the whole optimizer would build
//! statistics and the clock into the plan. `note_entry` sees each catalog entry that the query names.
duckdb::unique_ptr<duckdb::LogicalOperator> BindFlatPlan(duckdb::ClientContext &context, const std::string &select,
                                                         const std::function<void(duckdb::CatalogEntry &)> &note_entry);
duckdb::unique_ptr<duckdb::LogicalOperator> BindFlatPlan(duckdb::Binder &binder, duckdb::SQLStatement &select);

//! Takes out of each OR what all its sides have in common, as one rule of DuckDB's optimizer does.
void FactorDisjunctions(duckdb::ClientContext &context, duckdb::LogicalOperator &plan);

//! Whether the table function's rows depend on nothing but its arguments.
bool OnlyComputes(const std::string &table_function);

//! Whether it is a plain scan of a DuckDB, lake or Iceberg table, at the transaction's own snapshot. A bound scan does
//! not show its AT clause or that it reads the change feed, except in how DuckLake serializes it.
bool ScansPresentRows(duckdb::ClientContext &context, const duckdb::LogicalGet &get);

//! A scan of the table in the context's transaction, as the binder would make it, with no columns yet.
duckdb::unique_ptr<duckdb::LogicalGet> BindTableScan(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                     duckdb::idx_t table_index);

} // namespace stoker
