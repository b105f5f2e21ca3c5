#pragma once

#include "tools/shell/shell.hpp"

namespace stoker::shell {

//! Prompts and runs until `.quit`, Ctrl-D or a signal to end. `connection` is the shell's.
void RunRepl(Engine &engine, Connection &connection, Shell &shell);

} // namespace stoker::shell
