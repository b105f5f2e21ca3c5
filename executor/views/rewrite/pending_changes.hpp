#pragma once

#include "executor/views/rewrite/standing.hpp"

namespace stoker::rewrite {

//! Below this many rows any way to answer is quick.
inline constexpr int64_t FEW_ROWS = 100'000;

//! The rows that have come to one of a block's inputs and gone from it, since the view's last refresh.
struct InputChange {
    size_t place = 0;
    //! The input's columns, and `weight`.
    Relation rows;
    Column weight;
    int64_t row_count = 0;
    bool has_removals = false;
};

//! The rows of a block's input in the transaction, if it is a table. Else those of all the tables that it reads.
int64_t RowsOf(const Relation &input, const Standing &standing);

//! Leaves out an input whose changes cancel out. Throws if they cannot be read, or not cheaply.
std::vector<InputChange> ReadChanges(duckdb::ClientContext &context, const Block &view, const Standing &standing);

} // namespace stoker::rewrite
