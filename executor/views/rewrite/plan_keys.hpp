#pragma once

#include "executor/views/incremental/relation.hpp"

#include <unordered_map>

namespace stoker::rewrite {

using namespace incremental; // NOLINT(google-build-using-namespace): rewriting works on the same plans.

//! A hash of what something computes, free of the numbers that one plan happens to give its columns.
using Key = uint64_t;
//! By Column::id.
using ColumnKeys = std::unordered_map<uint64_t, Key>;

Key KeyOf(std::string_view tag, const std::vector<Key> &parts = {});

//! The value of an expression that reads no column, unless computing it fails.
std::optional<duckdb::Value> ValueOf(duckdb::ClientContext &context, const duckdb::Expression &expression);

struct RelationKeys {
    //! Equal for relations with the same rows, whichever columns each computes from them.
    Key rows = 0;
    ColumnKeys columns;
};

//! Gives equal keys to parts of plans that are sure to compute the same.
class PlanKeys {
public:
    //! Binding can move a call's arguments into state that can be compared but not hashed. Exact keys number each such
    //! state, and hold for this object alone. The others ignore it: they can be kept, but only their difference proves
    //! anything.
    PlanKeys(duckdb::ClientContext &context, bool is_exact) : context(context), is_exact(is_exact) {}

    Key Of(const duckdb::Expression &expression, const ColumnKeys &columns);
    const RelationKeys &Of(const Relation &relation);

    duckdb::ClientContext &context;

private:
    struct OfOperator;

    Key StateKey(const std::string &function, const duckdb::FunctionData *state);
    std::string OwnText(const duckdb::Expression &expression);

    const bool is_exact;
    std::map<std::string, std::vector<duckdb::unique_ptr<duckdb::FunctionData>>> states;
    std::map<Relation, RelationKeys> relations;
    //! By Correlation::id: the keys of the columns that its subquery reads.
    std::map<uint64_t, std::vector<Key>> domains;
};

} // namespace stoker::rewrite
