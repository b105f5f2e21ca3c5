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

//! `CREATE TABLE t (..., PRIMARY KEY (k) NOT ENFORCED) [WITH (...)]`: a table and its index.
struct CreateKeyedTable {
    //! Its mode and table are those of the `CREATE TABLE`.
    CreateLookupIndex index;
    //! Each column or constraint as typed, without the key.
    std::vector<SqlText> elements;
    //! What stands between the column list and `WITH`, such as `PARTITIONED BY (...)`.
    std::optional<SqlText> clauses;
    bool operator==(const CreateKeyedTable &) const = default;

    //! The `CREATE TABLE` for DuckDB to run: without the key and the options.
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
