#pragma once

#include "executor/views/rewrite/plan_keys.hpp"

namespace stoker::rewrite {

//! A view cannot answer. The text says why, for EXPLAIN REWRITE.
struct Unusable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

//! The top of a plan as `SELECT outputs FROM inputs WHERE predicates [GROUP BY groups]`. All its expressions read the
//! inputs' columns directly, so the order of its joins and the nesting of its subqueries do not show.
struct Block {
    //! Each renames the columns of a leaf: a scan, or a part of any other shape, which only its equal can match.
    Relations inputs;
    Exprs predicates;
    bool is_grouped = false;
    Exprs groups;
    //! With calls of aggregates inside them.
    Exprs outputs;
    //! The order of its rows, if its one leaf is an ORDER BY with a LIMIT.
    std::vector<SortKey> order;
    //! What the tables' NOT NULL constraints say of the inputs' columns.
    Exprs constraints;
};

//! Throws Unusable if it is too large to match quickly.
Block ToBlock(const Relation &relation);

inline const Relation &LeafOf(const Relation &input) {
    return input->Input();
}

//! The calls of aggregates in these.
Exprs CallsIn(const Exprs &expressions);

//! The keys of a block's inputs and of their columns. Inputs with the same rows, as in a self join, are told apart by
//! their places in `order`, which lists the inputs.
struct BlockKeys {
    BlockKeys(PlanKeys &keys, const Block &block, const std::vector<size_t> &order = {});

    std::vector<Key> inputs;
    ColumnKeys columns;
};

//! Whether the call's result depends on the order in which it gets its rows, by more than rounding.
bool FollowsRowOrder(const duckdb::Expression &call);
//! Whether every relation that it reads is a plain plan, which can be run by itself.
bool StandsAlone(const Relation &relation);

} // namespace stoker::rewrite
