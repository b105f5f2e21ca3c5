#pragma once

#include "executor/host/compat/lake_commit.hpp"

#include <map>

namespace stoker {

//! The least and greatest values that a lake records for the columns of the tables that one commit rewrites.
//!
//! A rewrite computes them anew, and gives up on a column that is all NULL in some file. The next insert then takes the
//! column for empty and records only its own values, and from then on queries miss the rows outside those.
class ColumnBounds {
public:
    //! Before the commit's batch.
    void Remember(const LakeCommitInProgress &commit, int64_t table_id);
    //! After it. A rewrite adds no value, so the old bounds still hold. It forgets them.
    void RestoreLost(const LakeCommitInProgress &commit);

private:
    //! By the table's id and then the column's.
    std::map<int64_t, std::map<int64_t, std::pair<std::string, std::string>>> bounds;
};

} // namespace stoker
