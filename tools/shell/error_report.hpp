#pragma once

#include "tools/shell/script_reader.hpp"

namespace stoker::shell {

//! Prints an item's failure on standard error. With a `source`, it starts with `source:line:`, and line numbers are the
//! script's. A statement that may hold a credential is not quoted.
void ReportError(std::string message, const ScriptItem &item, const std::string &source);

} // namespace stoker::shell
