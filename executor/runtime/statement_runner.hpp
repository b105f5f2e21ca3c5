#pragma once

#include "executor/host/statement_context.hpp"
#include "parser/ast/statement.hpp"

namespace stoker {

class Runtime;

//! Analyzes a statement, commits its changes and runs its steps; or, for EXPLAIN, gives the plan as rows. Blocks.
//! Returns the group that USE chose, since only the session's own thread may change the session.
std::optional<std::string> RunStatement(Runtime &runtime, const ast::Statement &statement, StatementContext &context);

} // namespace stoker
