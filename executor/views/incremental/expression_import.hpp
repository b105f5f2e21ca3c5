#pragma once

#include "executor/views/incremental/expression.hpp"

#include <duckdb/planner/column_binding_map.hpp>

namespace stoker::incremental {

//! Turns the expressions of one bound plan into ours. Throws Unmaintainable for one that can change by itself.
class ExpressionImporter {
public:
    explicit ExpressionImporter(bool sets_clock_apart) : sets_clock_apart(sets_clock_apart) {}

    //! Gives the binding a new column.
    Column Define(const duckdb::ColumnBinding &binding, duckdb::LogicalType type);
    [[nodiscard]] Columns Find(const duckdb::vector<duckdb::ColumnBinding> &bindings) const;

    Expr Import(const duckdb::Expression &expression);
    //! The same for a filter, which may read the clock.
    Expr ImportPredicate(const duckdb::Expression &expression);

    //! What each ClockColumn stands for.
    Exprs clock_terms;

private:
    void Convert(duckdb::unique_ptr<duckdb::Expression> &expression, bool may_read_clock);

    const bool sets_clock_apart;
    duckdb::column_binding_map_t<Column> columns;
};

} // namespace stoker::incremental
