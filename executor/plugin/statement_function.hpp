#pragma once

#include "parser/ast/statement.hpp"
#include "parser/script.hpp"

#include <duckdb/parser/sql_statement.hpp>

namespace stoker {

//! A statement for DuckDB whose execution runs ours. It keeps the script, for the positions in its errors.
duckdb::unique_ptr<duckdb::SQLStatement>
WrapStatement(ast::Statement statement, std::shared_ptr<const std::string> script, const ScriptStatement &place);

} // namespace stoker
