#pragma once

#include "executor/views/incremental/additive.hpp"
#include "executor/views/rewrite/block.hpp"
#include "executor/views/rewrite/conditions.hpp"

namespace stoker::rewrite {

//! A view's rows at the query's snapshot.
struct ViewRows {
    Relation rows;
    //! Some of its columns, each with the expression of the view's block whose value it has. A lake's column can have
    //! another type than its value.
    std::vector<Computed> held;
};

//! A view's additive aggregates.
class Measures {
public:
    //! `facts` hold for the rows that the view groups.
    Measures(PlanKeys &keys, const std::vector<Computed> &held, const ColumnKeys &columns, const Facts &facts);

    //! `columns` are those of the block that has the argument.
    [[nodiscard]] std::optional<Column> Find(Additive function, const Expr &argument, const ColumnKeys &columns) const;
    [[nodiscard]] std::optional<Column> RowCount() const { return Find(Additive::COUNT, Integer(1), {}); }

private:
    [[nodiscard]] Key KeyOfMeasure(Additive function, Expr argument, const ColumnKeys &columns) const;

    PlanKeys &keys;
    const Facts &facts;
    std::unordered_map<Key, Column> by_key;
};

//! Without the casts around it that give NULL only for NULL.
Expr WithoutCasts(Expr value);

} // namespace stoker::rewrite
