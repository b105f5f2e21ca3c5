#pragma once

#include "parser/ast/common.hpp"

namespace stoker::ast {

struct Every {
    TimeSpan period;
    std::optional<TimeSpan> offset;
    std::optional<Value> zone;
    bool operator==(const Every &) const = default;
};

struct After {
    TimeSpan delay;
    bool operator==(const After &) const = default;
};

//! Also `TARGET_LAG span`.
struct OnCommit {
    Position span;
    std::optional<TimeSpan> target_lag;
    bool operator==(const OnCommit &) const = default;
};

struct Manual {
    bool operator==(const Manual &) const = default;
};

//! Its spans are whole seconds. The calendar's own rules (no zero period, an offset below it) are not checked here.
using Trigger = std::variant<Every, After, OnCommit, Manual>;

//! `WITH EXECUTION POOL name [SLOTS n] [PRIORITY n]`
struct PoolClause {
    Name name;
    std::optional<Value> slots;
    std::optional<Value> priority;
    bool operator==(const PoolClause &) const = default;
};

struct Method {
    enum class Kind { AUTO, INCREMENTAL, FULL };

    Kind kind = Kind::AUTO;
    Position span;
    bool operator==(const Method &) const = default;
};

//! A part that was not typed is absent or empty.
struct RefreshClause {
    std::optional<Method> method;
    std::optional<Trigger> trigger;
    std::optional<TimeSpan> randomize_for;
    std::vector<QualifiedName> depends_on;
    std::optional<PoolClause> pool;
    std::vector<Option> settings;
    std::optional<Position> append;
    //! The word `REFRESH`.
    Position span;
    bool operator==(const RefreshClause &) const = default;
};

} // namespace stoker::ast
