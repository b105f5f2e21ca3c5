#pragma once

#include <string>
#include <string_view>

namespace stoker {

//! The `commit_extra_info` that marks a commit as a compute group's: {"stoker_compute_group":"write_cg"}.
std::string CommitLabel(std::string_view group);

//! The folded name of the group that a commit belongs to: `default` if its `commit_extra_info` is not our label.
std::string GroupOfCommit(std::string_view extra_info);

} // namespace stoker
