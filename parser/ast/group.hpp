#pragma once

#include "parser/ast/common.hpp"

namespace stoker::ast {

struct CreateGroup {
    CreateMode mode = CreateMode::PLAIN;
    Name name;
    std::vector<Option> options;
    bool operator==(const CreateGroup &) const = default;
};

struct AlterGroup {
    Name name;
    std::vector<Option> options;
    bool operator==(const AlterGroup &) const = default;
};

struct DropGroup {
    bool if_exists = false;
    Name name;
    bool operator==(const DropGroup &) const = default;
};

struct CreateVirtualGroup {
    CreateMode mode = CreateMode::PLAIN;
    Name name;
    //! `ACTIVE` and `STANDBY`, unchecked.
    std::vector<Option> options;
    bool operator==(const CreateVirtualGroup &) const = default;
};

struct SwitchVirtualGroup {
    Name name;
    bool operator==(const SwitchVirtualGroup &) const = default;
};

struct DropVirtualGroup {
    bool if_exists = false;
    Name name;
    bool operator==(const DropVirtualGroup &) const = default;
};

//! `USE @name`. `SET stoker_compute_group` is DuckDB's statement.
struct UseGroup {
    Name name;
    bool operator==(const UseGroup &) const = default;
};

//! `SYSTEM DROP CACHE [FOR TABLE t]`
struct DropCache {
    std::optional<QualifiedName> table;
    bool operator==(const DropCache &) const = default;
};

using GroupStatement = std::variant<CreateGroup, AlterGroup, DropGroup, CreateVirtualGroup, SwitchVirtualGroup,
                                    DropVirtualGroup, UseGroup, DropCache>;

} // namespace stoker::ast
