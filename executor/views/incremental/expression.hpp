#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/expression.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stoker::incremental {

//! A column is known by its number wherever it flows, so an operator can be moved or given other inputs.
struct Column {
    bool operator==(const Column &other) const { return id == other.id; }

    uint64_t id = 0;
    duckdb::LogicalType type;
};

using Columns = std::vector<Column>;

Column NewColumn(duckdb::LogicalType type);
//! In a change, how many copies of the row came, or went if it is negative.
Column Weight();

bool Has(const Columns &columns, const Column &column);
bool HasAll(const Columns &columns, const Columns &wanted);
//! Those of `first`, and then those of `second` that are new.
Columns Merged(Columns first, const Columns &second);
Columns Without(Columns columns, const Column &unwanted);

//! One of DuckDB's bound expressions, in which a BoundReferenceExpression holds a column's number.
using Expr = std::shared_ptr<const duckdb::Expression>;
using Exprs = std::vector<Expr>;
using Replacements = std::map<uint64_t, Expr>;

Expr Share(duckdb::unique_ptr<duckdb::Expression> expression);
Expr Ref(const Column &column);
Exprs Refs(const Columns &columns);
//! The column, if the expression is nothing more.
std::optional<Column> AsColumn(const Expr &expression);
Columns ColumnsOf(const Expr &expression);
Expr Substitute(const Expr &expression, const Replacements &replacements);

//! Stands for the value of a query's `number`th expression that reads the clock, such as `now() - INTERVAL 1 DAY`.
Column ClockColumn(size_t number, duckdb::LogicalType type);
bool ReadsClock(const Expr &expression);

struct Comparison {
    [[nodiscard]] bool IsEquality() const { return type == duckdb::ExpressionType::COMPARE_EQUAL || MatchesNulls(); }
    [[nodiscard]] bool MatchesNulls() const { return type == duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM; }
    [[nodiscard]] Comparison Flipped() const { return {right, duckdb::FlipComparisonExpression(type), left}; }

    Expr left;
    duckdb::ExpressionType type;
    Expr right;
};

std::optional<Comparison> AsComparison(const Expr &expression);
//! The predicate as a comparison of something of `left` with something of `right`, if it is one.
std::optional<Comparison> AsComparisonOf(const Expr &predicate, const Columns &left, const Columns &right);
Exprs Conjuncts(const Expr &predicate);

Expr Constant(duckdb::Value value);
Expr Integer(int64_t value);
Expr Null(const duckdb::LogicalType &type);
//! Compares bytes: no collation applies.
Expr Compare(const Comparison &comparison);
Expr And(const Exprs &predicates);
Expr Or(const Exprs &predicates);
Expr Not(const Expr &predicate);
Expr IsNotNull(const Expr &value);
Expr IsPositive(const Expr &number);
Expr Case(const Expr &condition, const Expr &then, const Expr &otherwise);
//! False where the predicate is NULL.
Expr IsTrue(const Expr &predicate);
Expr Cast(const Expr &value, const duckdb::LogicalType &type);
//! These bind one of DuckDB's own functions, which no macro can hide.
Expr Call(duckdb::ClientContext &context, const std::string &function, const Exprs &arguments);
Expr CallAggregate(duckdb::ClientContext &context, const std::string &function, const Exprs &arguments);
Expr RowNumber(const Exprs &partitions);

//! Whether values that compare equal can still differ, as 0.0 and -0.0 do, or a month and 30 days.
bool HasLooseEquality(const duckdb::LogicalType &type);
bool HasCollation(const duckdb::LogicalType &type);

} // namespace stoker::incremental
