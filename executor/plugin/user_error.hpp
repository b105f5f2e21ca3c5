#pragma once

#include <exception>
#include <string_view>

namespace stoker {

//! Throws `error` as an exception of DuckDB's that cannot invalidate the database and shows no credential.
//! A SqlError that has a position gets its caret in `script`, where the statement starts at `statement_offset`.
[[noreturn]] void ThrowForUser(const std::exception &error, std::string_view script = {}, size_t statement_offset = 0);

} // namespace stoker
