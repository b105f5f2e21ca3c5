#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/plan.hpp"
#include "parser/ast/statement.hpp"

namespace stoker {

//! Resolves and checks a statement. Changes nothing, and throws SqlError for a mistake.
Plan Analyze(const ast::Statement &statement, const AnalysisContext &context);

//! Known from the text alone, because DuckDB asks before the statement runs. Empty if it returns no rows.
std::vector<ResultColumn> ResultColumns(const ast::Statement &statement);

//! The SELECT that stands for a SHOW.
std::string ShowQuery(const ast::ShowStatement &show);

//! False for one that only reads or waits, and so may run inside a transaction.
bool ChangesSomething(const ast::Statement &statement);

} // namespace stoker
