#pragma once

#include "parser/ast/common.hpp"

namespace stoker::ast {

struct CreatePool {
    CreateMode mode = CreateMode::PLAIN;
    Name name;
    //! Empty if there is no `WITH`.
    std::vector<Option> options;
    bool operator==(const CreatePool &) const = default;
};

struct AlterPool {
    Name name;
    std::vector<Option> options;
    bool operator==(const AlterPool &) const = default;
};

struct DropPool {
    bool if_exists = false;
    Name name;
    bool operator==(const DropPool &) const = default;
};

using PoolStatement = std::variant<CreatePool, AlterPool, DropPool>;

} // namespace stoker::ast
