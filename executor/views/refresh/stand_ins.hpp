#pragma once

#include "executor/views/refresh/view_session.hpp"

#include <duckdb/planner/planner_extension.hpp>

#include <map>

// No view combines two versions of a table. If a view reaches one by two ways and an ancestor on either is behind, the
// refresh computes that ancestor's rows for itself, at its own snapshot, and reads those in place of the stored ones.
// That needs no other process or pool to take part, and so holds no parent back.
namespace stoker {

//! The ancestors that need a stand-in in the session's open transaction, parents first, under their present aliases.
std::vector<ViewDefinition> FindAncestorsBehind(ViewSession &session);

//! Computes their rows into temporary tables. While it lives, the connection's statements read those.
class StandIns {
public:
    StandIns(ViewSession &session, const std::vector<ViewDefinition> &ancestors);
    StandIns(const StandIns &) = delete;

private:
    //! The temporary tables' names, by the stored tables' SQL names.
    std::shared_ptr<std::map<std::string, std::string>> tables;
};

//! The planner pass that does so.
void ReadStandIns(duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement);

} // namespace stoker
