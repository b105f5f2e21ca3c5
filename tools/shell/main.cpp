#include "tools/shell/arguments.hpp"
#include "tools/shell/environment_function.hpp"
#include "tools/shell/install.hpp"
#include "tools/shell/line_editor.hpp"
#include "tools/shell/progress_bar.hpp"
#include "tools/shell/remote_sessions.hpp"
#include "tools/shell/repl.hpp"
#include "tools/shell/serve.hpp"
#include "tools/shell/signals.hpp"
#include "tools/shell/terminal.hpp"

#include <duckdb.hpp>

namespace stoker::shell {
namespace {

//! Shells report an end by a signal as this plus its number.
constexpr int SIGNAL_STATUS = 128;

Outcome RunScripts(Shell &shell, const std::vector<ScriptArgument> &scripts) {
    for (const auto &[is_file, value] : scripts) {
        const auto outcome = is_file ? shell.RunFile(value) : shell.RunText(value, "<command>");
        if (outcome != Outcome::DONE) {
            return outcome;
        }
    }
    return Outcome::DONE;
}

int Run(const Arguments &arguments) {
    if (arguments.install) {
        InstallExtension(arguments.engine.extension_directory);
        return EXIT_SUCCESS;
    }
    const bool reads_input = arguments.scripts.empty() && !arguments.serve;
    const bool prompts = reads_input && IsTerminal(stdin);
    if (prompts) {
        PrepareLineEditing();
    }
    RemoteSessions remote_sessions;
    Engine engine(arguments.engine);
    auto connection = engine.Connect();
    RegisterGetenv(connection);
    const Signals signals(connection);
    Shell shell(connection, arguments.mode);
    if (IsTerminal(stderr) && !arguments.serve) {
        ShowProgress(*connection.Native().context);
    }
    auto server = arguments.serve ? std::make_optional<Server>(connection) : std::nullopt;

    auto outcome = Outcome::DONE;
    if (prompts) {
        RunRepl(engine, connection, shell);
    } else {
        outcome = reads_input ? shell.RunStream(stdin, "<stdin>") : RunScripts(shell, arguments.scripts);
    }
    if (server && outcome == Outcome::DONE) {
        server->Run();
    }
    remote_sessions.End(engine);
    if (const int signal = Signals::Pending()) {
        return arguments.serve ? EXIT_SUCCESS : SIGNAL_STATUS + signal;
    }
    return outcome == Outcome::FAILED ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace
} // namespace stoker::shell

int main(int argc, char **argv) {
    using namespace stoker::shell;
    try {
        const auto parsed = ParseArguments(argc, argv);
        const auto *arguments = std::get_if<Arguments>(&parsed);
        return arguments ? Run(*arguments) : std::get<int>(parsed);
    } catch (const std::exception &error) {
        PrintDiagnostic(fmt::format("stoker: {}\n", error.what()));
        return EXIT_FAILURE;
    }
}
