#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/result.hpp"
#include "parser/ast/show.hpp"
#include "parser/ast/task.hpp"

namespace stoker {

struct Plan;

class StatementChecker {
public:
    virtual ~StatementChecker() = default;

    //! Throws an SqlError that has no position unless a task can run this text. Its names are not looked up.
    virtual void RequireRunnable(const std::string &sql) = 0;
};

void Analyze(const ast::TaskStatement &statement, const AnalysisContext &context, Plan &plan);
std::vector<ResultColumn> ResultColumns(const ast::TaskStatement &statement);
std::string ShowQuery(const ast::ShowTasks &show);
//! Statements that recreate every task. None has a final `;`.
std::vector<std::string> CreateTasksScript(const AnalysisContext &context);

} // namespace stoker
