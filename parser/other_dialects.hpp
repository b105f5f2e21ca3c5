#pragma once

#include "common/sql_error.hpp"

#include <optional>
#include <span>
#include <string_view>

namespace stoker {

//! Words of another system that mean nothing here, and what to write instead.
struct DialectHint {
    //! Tokens, in any letter case.
    std::string_view phrase;
    std::string_view reason;
    //! With `name` and `query` for the user's own.
    std::string_view statement;
    //! Whether the phrase can be why a statement does not begin like one of ours.
    bool is_in_first_words = false;
};

std::span<const DialectHint> DialectHints();

//! For a statement of ours that goes wrong at byte `offset`: the hint whose phrase lies there.
std::optional<SqlError> AdviseOnOtherDialect(std::string_view statement, size_t offset);
//! For a statement that DuckDB has refused.
std::optional<SqlError> AdviseOnOtherStatement(std::string_view statement);

} // namespace stoker
