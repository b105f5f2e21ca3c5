#pragma once

#include "parser/ast/statement.hpp"

#include <string_view>

namespace stoker {

// All of these are thread-safe, take time linear in the text, and throw SqlError with a position in it.

constexpr size_t MAX_STATEMENT_BYTES = size_t{16} << 20U;

//! One statement of ours, as `SplitScript` gives it. A final `;` is allowed.
ast::Statement ParseStatement(std::string_view text);

//! `EVERY span [OFFSET span]` or `AFTER span`, and no other trigger.
ast::Trigger ParseSchedule(std::string_view text);

//! For a statement that DuckDB has refused: the error to show instead, if its first words are a slip of ours.
std::optional<SqlError> DiagnoseNearMiss(std::string_view text);

//! The grammar's keywords, in upper case and sorted.
const std::vector<std::string> &Keywords();

} // namespace stoker
