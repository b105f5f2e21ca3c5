#pragma once

#include "executor/views/refresh/observation.hpp"

namespace stoker {

struct Written {
    int64_t rows = 0;
    //! Statements to run once the transaction has committed.
    std::vector<std::string> after_commit;
};

// One for each RefreshMethod that writes. Each works in the session's open transaction. `select` gives the rows.

Written AppendRows(ViewSession &session, const std::string &select);
Written ReplaceRows(ViewSession &session, const std::string &select);
//! Makes the table with these columns, or a TO table with those that it has. If there is an `old` one, the new one
//! takes its comments, indexes, partitioning and the like.
Written RebuildTable(ViewSession &session, const std::string &select, const std::vector<ColumnInfo> &columns,
                     const std::optional<TableInfo> &old);

//! Whether the view is being created, and must have a new table for the sake of its PARTITION BY or its forerunner's.
bool SetsPartitioning(const ViewDefinition &view);

} // namespace stoker
