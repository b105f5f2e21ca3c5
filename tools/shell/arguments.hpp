#pragma once

#include "executor/plugin/engine.hpp"
#include "tools/shell/output_mode.hpp"

#include <variant>

namespace stoker::shell {

//! What one `-c` or `-f` gave.
struct ScriptArgument {
    bool is_file = false;
    std::string value;
};

struct Arguments {
    bool serve = false;
    bool install = false;
    EngineOptions engine;
    //! In the order given.
    std::vector<ScriptArgument> scripts;
    OutputMode mode = OutputMode::AUTO;
};

//! Gives an exit status instead if it has printed the help, the version or a mistake.
std::variant<Arguments, int> ParseArguments(int count, char **words);

} // namespace stoker::shell
