#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

//! Computes relations, all in one transaction. A change is computed in steps, since each step's rows say what the next
//! must read, or that it need read nothing.
class Runner {
public:
    explicit Runner(duckdb::ClientContext &context) : context(context) {}
    Runner(const Runner &) = delete;
    virtual ~Runner() = default;

    //! The same rows as a Buffer, or as a relation that IsEmpty.
    Relation Materialize(const Relation &relation);

    duckdb::ClientContext &context;

protected:
    virtual std::shared_ptr<duckdb::ColumnDataCollection> Run(const Relation &relation) = 0;
};

Relation Buffered(std::shared_ptr<duckdb::ColumnDataCollection> rows, Columns columns);

// These take what Materialize gave.

int64_t RowCount(const Relation &materialized);
//! Gives the column's values in batches.
void VisitColumn(const Relation &materialized, const Column &column,
                 const std::function<void(duckdb::Vector &values, duckdb::idx_t count)> &visit);

} // namespace stoker::incremental
