#pragma once

#include "executor/host/compat/commit_changes.hpp"

#include <optional>
#include <string>

namespace stoker {

struct LakeCommitInProgress;

//! What a commit that lost the race for its snapshot id did, and what the winners did.
struct LostRace {
    explicit LostRace(const LakeCommitInProgress &commit);

    CommitChanges own;
    //! Their changes together.
    CommitChanges winners;
    //! Some of their snapshots have expired, so they may have done anything.
    bool has_expired = false;
};

//! Why the commit would damage the lake, although DuckLake has found no conflict. It completes "Transaction conflict".
//!
//! DuckLake overlooks inlined deletes and back-dated delete files, and sees nothing of commits that have expired.
std::optional<std::string> FindMissedConflict(const LakeCommitInProgress &commit, const LostRace &race);

} // namespace stoker
