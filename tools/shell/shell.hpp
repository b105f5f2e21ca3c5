#pragma once

#include "executor/plugin/engine.hpp"
#include "tools/shell/output_mode.hpp"
#include "tools/shell/script_reader.hpp"

#include <cstdio>

namespace stoker::shell {

enum class Outcome {
    DONE,
    //! The error has been printed, unless the cause was a signal or a closed pipe.
    FAILED,
    QUIT,
};

//! What the dot commands can change.
struct Preferences {
    OutputMode mode = OutputMode::AUTO;
    size_t max_rows = 40;
    bool timer = false;
};

//! Runs statements and dot commands in one session, and prints their results and errors. A script stops at its first
//! failure.
class Shell {
public:
    Shell(Connection &connection, OutputMode mode) : preferences{.mode = mode}, connection(connection) {}

    //! `source` names the script in errors.
    Outcome RunStream(std::FILE *input, const std::string &source);
    Outcome RunText(std::string text, const std::string &source);
    //! Throws Error if the file cannot be opened.
    Outcome RunFile(const std::string &path);
    //! An empty `source` is the prompt.
    Outcome RunItems(const std::vector<ScriptItem> &items, const std::string &source);

    //! Prints the results, and throws if the statement fails.
    void Execute(const std::string &sql);

    //! Prints nothing.
    auto Query(const std::string &sql) { return connection.Query(sql); }

    Preferences preferences;

private:
    Outcome RunItem(const ScriptItem &item, const std::string &source);
    void ExecuteTimed(const std::string &sql);

    Connection &connection;
    size_t open_files = 0;
};

} // namespace stoker::shell
