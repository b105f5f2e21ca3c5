#pragma once

#include "catalog/table_ref.hpp"
#include "executor/views/control/maintenance_state.hpp"
#include "executor/views/incremental/connection_runner.hpp"
#include "executor/views/incremental/stored_rows.hpp"

namespace stoker::incremental {

//! What must be done to a view's table or a hidden one.
struct TableWrite {
    [[nodiscard]] bool DeletesById() const { return removed_ids && !IsEmpty(removed_ids); }

    //! If it is set, these rows replace the table's.
    Relation whole;
    //! Otherwise these are deleted and inserted. Both are materialized.
    Relation removed_ids;
    Relation added;
    int64_t inserted = 0;
    KeptTable after;
};

//! Chooses between a patch and a rewrite. A patch of a lake table also merges its small files now and then, within the
//! refresh's own commit, so that no compaction can conflict with it.
TableWrite PlanWrite(Runner &runner, StoredRows &rows, const KeptTable &before);
TableWrite WholeWrite(Relation materialized, const KeptTable &before);

//! Differs if the table's row ids may have come to mean other rows. Empty outside a lake.
std::string LayoutOf(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table);

//! Throws if it does not delete just the rows that it should.
void ApplyPatch(ConnectionRunner &runner, const TableRef &table, const TableWrite &write);
//! `before` is null if the table must be made. Gives what the table is then.
KeptTable WriteHiddenTable(ConnectionRunner &runner, const TableRef &table, const TableWrite &write,
                           const KeptTable *before);

} // namespace stoker::incremental
