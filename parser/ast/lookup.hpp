#pragma once

#include "parser/ast/common.hpp"

namespace stoker::ast {

struct CreateLookupIndex {
    CreateMode mode = CreateMode::PLAIN;
    std::optional<Name> name;
    QualifiedName table;
    std::vector<Name> key;
    std::vector<Option> options;
    bool operator==(const CreateLookupIndex &) const = default;
};

//! A column or a constraint.
struct TableElement {
    //! As typed, without the key and the comment.
    SqlText sql;
    std::optional<std::string> comment;
    bool operator==(const TableElement &) const = default;
};

//! `CREATE TABLE t (..., PRIMARY KEY (k) NOT ENFORCED) [WITH (...)]`: a table and its index. One that has
//! Flink's comments may lack the key, and is then just its PlainSql.
struct CreateKeyedTable {
    //! Its mode and table are those of the `CREATE TABLE`.
    CreateLookupIndex index;
    std::vector<TableElement> elements;
    std::optional<std::string> comment;
    //! What stands between the column list and `WITH`, such as `PARTITIONED BY (...)`.
    std::optional<SqlText> clauses;
    bool operator==(const CreateKeyedTable &) const = default;

    //! For DuckDB to run: the `CREATE TABLE` without the key and the options, and a `COMMENT ON` for each comment.
    [[nodiscard]] std::string PlainSql() const;
};

struct DropLookupIndex {
    bool if_exists = false;
    std::optional<Name> name;
    QualifiedName table;
    bool operator==(const DropLookupIndex &) const = default;
};

struct WaitLookupIndex {
    //! Without one, it waits for all of the table's indexes.
    std::optional<Name> name;
    QualifiedName table;
    bool operator==(const WaitLookupIndex &) const = default;
};

using LookupStatement = std::variant<CreateLookupIndex, CreateKeyedTable, DropLookupIndex, WaitLookupIndex>;

} // namespace stoker::ast
