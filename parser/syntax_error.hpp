#pragma once

#include "parser/expectation.hpp"

namespace stoker {

//! Refuses what no statement can hold: too many bytes, invalid characters, an open string or comment, a second
//! statement.
void CheckText(std::string_view text);

//! For an outline that does not fit the grammar.
SqlError DescribeSyntaxError(const Outline &outline, Goal goal);

} // namespace stoker
