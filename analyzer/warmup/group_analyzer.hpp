#pragma once

#include "analyzer/result.hpp"
#include "parser/ast/group.hpp"
#include "parser/ast/show.hpp"

namespace stoker {

struct AnalysisContext;
struct CatalogSnapshot;
struct GroupDefinition;
struct Plan;

void Analyze(const ast::GroupStatement &statement, const AnalysisContext &context, Plan &plan);
std::vector<ResultColumn> ResultColumns(const ast::GroupStatement &statement);
std::string ShowQuery(const ast::ShowGroups &show);
//! Virtual groups come last, after their members.
std::vector<std::string> CreateGroupsScript(const AnalysisContext &context);

//! Throws, with a suggestion, if there is no such group.
const GroupDefinition &ResolveGroup(const CatalogSnapshot &catalog, const std::string &name,
                                    std::optional<SourceSpan> where = {});
//! The key of the group whose cache the session reads through.
std::string SessionGroupKey(const AnalysisContext &context);

} // namespace stoker
