#include "tools/shell/arguments.hpp"

#include <CLI/CLI.hpp>
#include <duckdb.hpp>

#include <span>

namespace stoker::shell {
namespace {

constexpr int USAGE_STATUS = 2;

void AddOptions(CLI::App &app, Arguments &arguments) {
    const auto repeatable = [&](const char *names, const char *value, const char *summary,
                                const std::function<void(const std::string &)> &take) {
        app.add_option_function<std::string>(names, take, summary)->trigger_on_parse()->type_name(value);
    };
    auto &settings = arguments.engine.settings;

    app.add_option("DATABASE", arguments.engine.database, "A DuckDB file, created if missing. Default: in memory")
        ->type_name("");
    repeatable("-c,--command", "SQL", "Run statements. It may be repeated",
               [&](const auto &sql) { arguments.scripts.push_back({.is_file = false, .value = sql}); });
    repeatable("-f,--file", "SCRIPT", "Run a script. It may be repeated",
               [&](const auto &path) { arguments.scripts.push_back({.is_file = true, .value = path}); });
    repeatable("--set", "NAME=VALUE", "Open the database with this setting", [&](const auto &setting) {
        const size_t equals = setting.find('=');
        if (equals == 0 || equals == std::string::npos) {
            throw CLI::ValidationError("--set takes NAME=VALUE");
        }
        settings[setting.substr(0, equals)] = setting.substr(equals + 1);
    });
    app.add_flag_callback("--readonly", [&] { settings["access_mode"] = "read_only"; }, "Open the database read-only");
    app.add_flag_callback(
        "--unsigned", [&] { settings["allow_unsigned_extensions"] = "true"; },
        "Allow extensions that DuckDB has not signed");

    const auto mode_flag = [&](const char *name, OutputMode mode, const char *summary) {
        return app.add_flag_callback(name, [&arguments, mode] { arguments.mode = mode; }, summary);
    };
    auto *csv = mode_flag("--csv", OutputMode::CSV, "Print results as CSV");
    auto *json = mode_flag("--json", OutputMode::JSON, "Print each result as a JSON array")->excludes(csv);
    mode_flag("--line", OutputMode::LINE, "Print one field a line")->excludes(csv, json);
}

//! DuckDB's CLI spells long options with one dash, and `-csv` must not be taken for `-c sv`. CLI11 wants them reversed.
std::vector<std::string> WithLongOptions(const CLI::App &app, std::span<char *> words) {
    std::vector<std::string> reversed(words.rbegin(), words.rend());
    for (auto &word : reversed) {
        if (word.size() > 2 && word[0] == '-' && word[1] != '-' && app.get_option_no_throw('-' + word)) {
            word.insert(0, "-");
        }
    }
    return reversed;
}

} // namespace

std::variant<Arguments, int> ParseArguments(int count, char **words) {
    Arguments arguments;
    CLI::App app("DuckDB, with statements that keep a DuckLake warm.", "stoker");
    app.footer("With no -c or -f it prompts on a terminal, and reads a script from a pipe.\n"
               "A script stops at its first error, with exit status 1.");
    app.set_version_flag("--version",
                         fmt::format("stoker {} (DuckDB {})", Engine::Version(), duckdb::DuckDB::LibraryVersion()));
    AddOptions(app, arguments);
    auto *serve = app.add_subcommand("serve", "Run a script, then keep the background work going until SIGTERM");
    serve->footer("Each failure and recovery is logged on standard error.");
    AddOptions(*serve, arguments);
    auto *install = app.add_subcommand("install", "Copy the extension to where DuckDB's LOAD stoker finds it");
    install
        ->add_option("--extension-directory", arguments.engine.extension_directory,
                     "As DuckDB's extension_directory. Default: ~/.duckdb/extensions")
        ->type_name("PATH");
    app.require_subcommand(0, 1);
    try {
        app.parse(WithLongOptions(app, {words + 1, words + count}));
    } catch (const CLI::ParseError &error) {
        return app.exit(error) == 0 ? EXIT_SUCCESS : USAGE_STATUS;
    }
    arguments.serve = serve->parsed();
    arguments.install = install->parsed();
    if (arguments.serve) {
        arguments.engine.settings.try_emplace("stoker_role", "worker");
    }
    return arguments;
}

} // namespace stoker::shell
