#pragma once

#include "executor/views/incremental/expression.hpp"

#include <duckdb/common/enums/join_type.hpp>

#include <functional>
#include <variant>

namespace stoker::incremental {

struct Node;
//! An immutable plan. Unlike one of DuckDB's, it can be shared, and run many times over other inputs.
using Relation = std::shared_ptr<const Node>;
using Relations = std::vector<Relation>;

struct Computed {
    Column column;
    Expr value;
};

struct SortKey {
    Expr value;
    duckdb::OrderType direction;
    duckdb::OrderByNullType nulls;
};

//! Both ends are included.
using ValueRange = std::pair<duckdb::Value, duckdb::Value>;

//! A table's rows in the open transaction.
struct Scan {
    struct Output {
        Column column;
        duckdb::column_t position;
        //! If there are any, files and row groups that have no value in them may be skipped.
        std::vector<ValueRange> wanted;
    };

    duckdb::TableCatalogEntry *table;
    std::vector<Output> outputs;
    uint64_t estimated_rows = 0;
};

//! Rows that have been computed. They may spill to disk.
struct Buffer {
    std::shared_ptr<duckdb::ColumnDataCollection> rows;
    Columns columns;
};

struct Values {
    Columns columns;
    std::vector<Exprs> rows;
};

//! A table function that only computes, such as `range`. With an input, it is called for each row, and keeps it.
struct Generate {
    std::shared_ptr<const duckdb::LogicalOperator> call;
    Columns arguments;
    Columns outputs;
};

struct Filter {
    Expr predicate;
};

struct Project {
    std::vector<Computed> outputs;
};

struct Unnest {
    std::vector<Computed> outputs;
};

//! UNION ALL of inputs that have the same columns, in any order.
struct Union {};

//! Of any number of inputs, which can be joined in any order.
struct InnerJoin {
    Exprs predicates;
};

//! A subquery's use of its left side: the right side reads the distinct values of these columns from Domain nodes.
struct Correlation {
    uint64_t id;
    Columns columns;
};

struct Domain {
    uint64_t correlation_id;
    Columns columns;
};

//! A join whose sides cannot be swapped. Unless it is a right or full ASOF join, each left row is answered by itself.
struct Join {
    duckdb::JoinType type;
    std::vector<Comparison> conditions;
    //! The rest of the ON clause.
    Exprs predicates;
    bool is_asof = false;
    std::optional<Column> mark;
    //! Of the leading conditions of a MARK join that tell a correlated subquery's results apart.
    duckdb::vector<duckdb::LogicalType> mark_types;
    std::optional<Correlation> correlation;
};

struct Aggregate {
    Columns groups;
    std::vector<Computed> outputs;
};

struct Window {
    //! The columns that all its functions are partitioned by.
    Columns partition;
    std::vector<Computed> outputs;
};

struct DistinctOn {
    Columns targets;
    std::vector<SortKey> order;
};

struct Sort {
    std::vector<SortKey> keys;
};

struct Limit {
    std::optional<int64_t> count;
    std::optional<double> percent;
    int64_t offset = 0;
};

//! Has several readers, so no reader's filter may move into it.
struct Shared {};

//! The input's rows are kept in a table, and are brought up to date for the keys that a change touches.
struct Stored {
    Columns keys;
};

using Operator = std::variant<Scan, Buffer, Values, Generate, Filter, Project, Unnest, Union, InnerJoin, Domain, Join,
                              Aggregate, Window, DistinctOn, Sort, Limit, Shared, Stored>;

struct Node {
    template <class Kind>
    [[nodiscard]] const Kind *As() const {
        return std::get_if<Kind>(&op);
    }
    [[nodiscard]] const Relation &Input() const { return inputs.front(); }

    Operator op;
    Relations inputs;
    Columns columns;
};

Relation Make(Operator op, Relations inputs = {});
//! The same operator over other inputs. A projection passes on the weights of its input.
Relation Reapply(const Relation &relation, Relations inputs);
Relation MapInputs(const Relation &relation, const std::function<Relation(const Relation &)> &map);
//! Every node once, each after its inputs.
Relations BottomUp(const Relation &root);
//! All that the operator reads of its inputs.
Exprs ExpressionsOf(const Operator &op);

Relation Empty(Columns columns);
//! True only where that shows without running anything.
bool IsEmpty(const Relation &relation);
//! Whether its rows come in the order of an ORDER BY.
bool IsSorted(const Relation &relation);

Relation Where(Relation input, Expr predicate);
Relation Keep(Relation input, const Columns &columns);
//! Adds columns, in place of any that have the same numbers.
Relation With(Relation input, const std::vector<Computed> &added);
//! Only `from`, as `to`.
Relation Rename(Relation input, const Columns &from, const Columns &to);
Columns NewColumnsLike(const Columns &columns);
//! The column that holds the value. It is added to the relation unless it is there.
Column NameValue(Relation &relation, const Expr &value);
//! Leaves out the inputs that are known to be empty.
Relation UnionAll(Relations inputs);
//! Each row as many times as `count` says.
Relation Repeat(duckdb::ClientContext &context, const Relation &input, const Expr &count);

} // namespace stoker::incremental
