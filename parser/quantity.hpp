#pragma once

#include "parser/ast/common.hpp"

#include <string_view>

namespace stoker {

// Both throw SqlError at `where`. `common/units.hpp` has their inverses.

enum class FinestUnit { MICROSECOND, SECOND };

//! `1 HOUR 30 MINUTES`, `90s`, `500 ms`: whole numbers, each with a unit of its own.
ast::TimeSpan ParseSpan(std::string_view text, std::optional<SourceSpan> where = {},
                        FinestUnit finest = FinestUnit::MICROSECOND);

//! `40 gb`, `1.5GiB` or a byte count, below 8 EiB. As in DuckDB, a KB is 1000 bytes and a KiB 1024.
uint64_t ParseSize(std::string_view text, std::optional<SourceSpan> where = {});

} // namespace stoker
