#pragma once

#include "executor/views/incremental/runner.hpp"

namespace stoker::incremental {

//! The rows of a view or a hidden table, before and after a change that has not been written yet.
class StoredRows {
public:
    //! `columns` stand for the table's, in order. It must have `row_count` rows.
    StoredRows(Runner &runner, duckdb::TableCatalogEntry &table, Columns columns, int64_t row_count);

    //! The rows before the change, each with its `row_id`.
    Relation Before();
    //! Takes the settled change. `candidates` are rows of Before among which are all that it removes; without them
    //! the table is searched. Throws if a row that it removes is not there.
    void Change(const Relation &settled, Relation candidates = nullptr);
    Relation After();

    //! Whether it costs less to write the table whole, than to patch it.
    [[nodiscard]] bool IsSmall() const;
    [[nodiscard]] bool HasChanged() const { return added_count > 0 || RowCount(removed_ids) > 0; }
    [[nodiscard]] int64_t RowCountAfter() const { return row_count + added_count - RowCount(removed_ids); }
    //! Reads the table, with a further column at this position.
    [[nodiscard]] Relation ScanWith(const Column &extra, duckdb::column_t position) const;
    //! Those of the table's rows that the change leaves.
    [[nodiscard]] Relation Surviving(const Relation &rows) const;

    duckdb::TableCatalogEntry &table;
    const Columns columns;
    const Column row_id = NewColumn(duckdb::LogicalType::BIGINT);
    //! Materialized, with one column of its own.
    Relation removed_ids;
    Relation added;
    int64_t added_count = 0;

private:
    [[nodiscard]] Relation Read(std::vector<Scan::Output> extras) const;

    Runner &runner;
    const int64_t row_count;
    Relation before;
};

} // namespace stoker::incremental
