#pragma once

#include "analyzer/tasks/task_analyzer.hpp"
#include "executor/tasks/task_services.hpp"

#include <stop_token>

namespace stoker {

struct TaskDefinition;

class HostStatementChecker final : public StatementChecker {
public:
    explicit HostStatementChecker(Connections &connections) : connections(connections) {}

    void RequireRunnable(const std::string &sql) override;

private:
    Connections &connections;
};

//! Why this process cannot run the task now, or empty. It may run SQL.
std::string FindObstacle(const TaskServices &services, const TaskDefinition &task);

//! The statement or transaction of this process that a run gives way to, or empty.
std::string FindUserInTheWay(const TaskServices &services, const TaskDefinition &task);

//! Runs it in a session like its creator's, giving way to users. What it throws is fit to show.
//! False if an obstacle has come up, so that the run is still owed.
[[nodiscard]] bool TryRunTaskStatement(const TaskServices &services, const TaskDefinition &task,
                                       const std::stop_token &stop);

} // namespace stoker
