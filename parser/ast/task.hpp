#pragma once

#include "parser/ast/refresh.hpp"

namespace stoker::ast {

struct CreateTask {
    CreateMode mode = CreateMode::PLAIN;
    Name name;
    //! It has a schedule, and may have RANDOMIZE FOR, a pool and settings.
    RefreshClause timing;
    SqlText statement;
    bool operator==(const CreateTask &) const = default;
};

struct ExecuteTask {
    Name name;
    bool operator==(const ExecuteTask &) const = default;
};

//! `SYSTEM STOP TASK` or `SYSTEM START TASK`.
struct ControlTask {
    bool stops = false;
    Name name;
    bool operator==(const ControlTask &) const = default;
};

struct DropTask {
    bool if_exists = false;
    Name name;
    bool operator==(const DropTask &) const = default;
};

using TaskStatement = std::variant<CreateTask, ExecuteTask, ControlTask, DropTask>;

} // namespace stoker::ast
