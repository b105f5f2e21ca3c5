#pragma once

#include "executor/plugin/engine.hpp"

namespace stoker::golden {

//! A header and aligned rows. A value with line breaks takes several lines.
std::string AsTable(const Result &result);
//! `column = value` on each line, with a gap between rows.
std::string AsLines(const Result &result);

} // namespace stoker::golden
