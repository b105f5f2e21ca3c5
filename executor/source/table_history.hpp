#pragma once

#include "executor/host/compat/commit_changes.hpp"
#include "executor/source/lake_state.hpp"

namespace duckdb {
class ClientContext;
class TableCatalogEntry;
} // namespace duckdb

namespace stoker {

//! What a lake still knows of the commits that can have changed the order of a table's row ids.
class TableHistory {
public:
    //! It reads in the context's open transaction, up to the snapshot `through`.
    TableHistory(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, TableId table_id, SnapshotId through)
        : context(context), table(table), table_id(table_id), through(through) {}

    //! Whether compaction may have put its rows in another order than that in which they were written.
    [[nodiscard]] bool HasBeenSorted() const;
    //! Nothing if some of the history has expired, and the rest shows no update.
    [[nodiscard]] std::optional<bool> HasBeenUpdated() const;
    //! Whether a merge after that snapshot may have written a file whose rows have since moved on to other files.
    [[nodiscard]] bool MayHideMerge(SnapshotId after) const;

private:
    struct Commits {
        std::vector<TableChange> known;
        bool is_whole = false;
    };

    [[nodiscard]] Commits Read(SnapshotId after) const;

    duckdb::ClientContext &context;
    duckdb::TableCatalogEntry &table;
    const TableId table_id;
    const SnapshotId through;
};

} // namespace stoker
