#pragma once

#include "tools/shell/shell.hpp"

namespace stoker::shell {

//! Throws Error for an unknown command or a bad argument.
Outcome RunDotCommand(Shell &shell, const std::string &text);

std::vector<std::string> DotCommandNames();
//! The words that a command takes, if they are a fixed few.
std::vector<std::string> DotCommandChoices(const std::string &name);

} // namespace stoker::shell
