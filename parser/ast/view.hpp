#pragma once

#include "parser/ast/common.hpp"
#include "parser/ast/refresh.hpp"

namespace stoker::ast {

struct ViewColumn {
    Name name;
    std::optional<SqlText> type;
    bool operator==(const ViewColumn &) const = default;
};

//! `DEFINER`, `SQL SECURITY` and an engine's arguments have no effect, and are not kept.
struct CreateView {
    CreateMode mode = CreateMode::PLAIN;
    QualifiedName name;
    std::vector<ViewColumn> columns;
    std::optional<RefreshClause> refresh;
    //! `TO table`
    std::optional<QualifiedName> target;
    std::optional<Name> engine;
    //! One sort key each, with its direction. `(a, b)` and `tuple(a, b)` give two, and `tuple()` none.
    std::vector<SqlText> order_by;
    //! One key each, in the same way.
    std::vector<SqlText> partition_by;
    //! At most one of these two is present. `WITH NO DATA` is EMPTY.
    std::optional<Position> populate;
    std::optional<Position> empty;
    //! Typed before `AS`, or after the query.
    std::optional<std::string> comment;
    SqlText query;
    bool operator==(const CreateView &) const = default;
};

//! Also ClickHouse's `ALTER TABLE v MODIFY REFRESH`. The clause names at least one part.
struct AlterViewRefresh {
    QualifiedName name;
    RefreshClause refresh;
    bool if_exists = false;
    bool operator==(const AlterViewRefresh &) const = default;
};

//! Also ClickHouse's `ALTER TABLE v MODIFY QUERY`.
struct AlterViewQuery {
    QualifiedName name;
    SqlText query;
    bool if_exists = false;
    bool operator==(const AlterViewQuery &) const = default;
};

struct RenameView {
    QualifiedName name;
    Name new_name;
    bool if_exists = false;
    bool operator==(const RenameView &) const = default;
};

struct CommentOnView {
    QualifiedName name;
    std::optional<std::string> comment;
    bool operator==(const CommentOnView &) const = default;
};

struct DropView {
    bool if_exists = false;
    std::vector<QualifiedName> names;
    bool cascade = false;
    bool operator==(const DropView &) const = default;
};

struct RefreshView {
    QualifiedName name;
    bool force = false;
    bool cascade = false;
    bool operator==(const RefreshView &) const = default;
};

enum class ViewCommand { REFRESH, WAIT, STOP, PAUSE, START, CANCEL };

//! `SYSTEM <command> VIEW name`, or `SYSTEM <command> VIEWS`.
struct ControlView {
    ViewCommand command = ViewCommand::REFRESH;
    //! Absent for all views, which `REFRESH` and `CANCEL` do not take.
    std::optional<QualifiedName> name;
    bool operator==(const ControlView &) const = default;
};

struct ShowCreateView {
    QualifiedName name;
    bool operator==(const ShowCreateView &) const = default;
};

using ViewStatement = std::variant<CreateView, AlterViewRefresh, AlterViewQuery, RenameView, CommentOnView, DropView,
                                   RefreshView, ControlView, ShowCreateView>;

} // namespace stoker::ast
