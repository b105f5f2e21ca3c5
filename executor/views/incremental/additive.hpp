#pragma once

#include "executor/views/incremental/expression.hpp"

namespace stoker::incremental {

//! The aggregates whose value over some rows follows from values over parts of those rows.
enum class Additive { COUNT, SUM, AVERAGE, MIN, MAX };

// These two take a call of an aggregate.
std::optional<Additive> AdditiveFunction(const Expr &value);
//! NULL for the rows that its FILTER leaves out.
Expr ArgumentOf(const Expr &value);

//! What avg() gives for values of the type `averaged` that have this sum and count, to the last bit.
Expr Average(duckdb::ClientContext &context, const Expr &sum, const Expr &count, const duckdb::LogicalType &averaged);
//! DuckDB's optimizer copies a plan by looking its functions up again.
void RegisterAverageFunction(duckdb::ExtensionLoader &loader);

} // namespace stoker::incremental
