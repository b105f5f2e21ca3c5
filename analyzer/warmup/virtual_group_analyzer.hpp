#pragma once

#include "analyzer/environment.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "parser/ast/common.hpp"

namespace stoker {

struct Plan;

//! The virtual group that has the group with this key as a member, or null. There is at most one.
const GroupDefinition *VirtualGroupOf(const CatalogSnapshot &catalog, std::string_view member);

//! Reads and checks `ACTIVE` and `STANDBY` for the virtual group `name`.
GroupMembers ResolveMembers(const ast::Name &name, const std::vector<ast::Option> &options,
                            const CatalogSnapshot &catalog);

//! Cancels the jobs that the virtual group has, and those that clash with its new ones, then creates the new ones.
//! `event` says what happened to it, such as "switched".
void RebuildManagedJobs(const GroupDefinition &group, std::string_view event, const AnalysisContext &context,
                        Plan &plan);
void CancelManagedJobs(const GroupDefinition &group, std::string_view event, const AnalysisContext &context,
                       Plan &plan);

} // namespace stoker
