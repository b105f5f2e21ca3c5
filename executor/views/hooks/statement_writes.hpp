#pragma once

#include <string>
#include <vector>

namespace duckdb {
class ClientContext;
class LogicalOperator;
} // namespace duckdb

namespace stoker {

//! One thing that a bound statement will do to a name.
struct StatementWrite {
    enum class Kind {
        ROWS,
        ALTER,
        //! Makes a table or plain view of this name, or gives the name to another.
        CREATE,
        //! Without a name, of the whole schema.
        DROP,
        //! Changes what any query may mean, as a new macro or a setting does. It names nothing.
        DEFINITIONS,
        //! Adds rows, and changes no other.
        APPEND,
    };

    Kind kind = Kind::ROWS;
    std::string database;
    std::string schema;
    std::string name;

    auto operator<=>(const StatementWrite &) const = default;
};

std::vector<StatementWrite> WritesOf(duckdb::ClientContext &context, const duckdb::LogicalOperator &plan);

//! Whether it attaches, detaches or renames a database.
bool ChangesDatabases(const duckdb::LogicalOperator &plan);

} // namespace stoker
