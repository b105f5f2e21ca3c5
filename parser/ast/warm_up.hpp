#pragma once

#include "parser/ast/common.hpp"

namespace stoker::ast {

struct PartitionValue {
    Name column;
    //! Absent for `NULL`. `DATE '2026-01-31'` gives `2026-01-31`.
    std::optional<Value> value;
    bool operator==(const PartitionValue &) const = default;
};

struct WarmUpTable {
    QualifiedName name;
    std::vector<PartitionValue> partition;
    //! `FILES 'glob'`, in place of the others.
    std::optional<Value> glob;
    bool operator==(const WarmUpTable &) const = default;
};

struct FilterRule {
    //! Otherwise `EXCLUDE`.
    bool include = true;
    Value pattern;
    bool operator==(const FilterRule &) const = default;
};

struct CreateWarmUpJob {
    bool if_not_exists = false;
    Name target;
    //! `WITH COMPUTE GROUP`. Never together with `tables`.
    std::optional<Name> source;
    //! `WITH TABLE ... AND TABLE ...`
    std::vector<WarmUpTable> tables;
    bool force = false;
    //! Empty if there is no `ON TABLES`.
    std::vector<FilterRule> rules;
    //! The whole `ON TABLES (...)`.
    Position rules_span;
    std::vector<Option> properties;
    //! `JOB name`
    std::optional<Name> name;
    bool or_replace = false;
    bool operator==(const CreateWarmUpJob &) const = default;
};

struct WarmUpSelect {
    //! The whole `SELECT columns FROM table [alias] [WHERE ...]`.
    SqlText query;
    QualifiedName table;
    bool operator==(const WarmUpSelect &) const = default;
};

//! The `n` of `WHERE id = n`, which is not negative, or else the name of `WHERE name = 'name'`.
struct JobId {
    int64_t value = 0;
    Position span;
    std::optional<std::string> name;
    bool operator==(const JobId &) const = default;
};

struct CancelWarmUpJob {
    JobId id;
    bool operator==(const CancelWarmUpJob &) const = default;
};

struct WaitWarmUpJob {
    std::optional<JobId> id;
    bool operator==(const WaitWarmUpJob &) const = default;
};

using WarmUpStatement = std::variant<CreateWarmUpJob, WarmUpSelect, CancelWarmUpJob, WaitWarmUpJob>;

} // namespace stoker::ast
