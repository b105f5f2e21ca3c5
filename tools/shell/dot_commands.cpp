#include "tools/shell/dot_commands.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "tools/shell/help.hpp"
#include "tools/shell/terminal.hpp"

#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <fmt/ranges.h>

#include <ranges>

namespace stoker::shell {
namespace {

using Argument = std::optional<std::string>;

struct DotCommand {
    std::string name;
    //! Empty if it takes none, and in brackets if it is optional.
    std::string argument;
    std::string summary;
    Outcome (*run)(Shell &, const Argument &);
    std::vector<std::string> choices;
};

const std::vector<DotCommand> &Commands();

Outcome Help(Shell &, const Argument &topic) {
    if (!topic) {
        for (const auto &command : Commands()) {
            Print(fmt::format("{:<18} {}\n", command.name + ' ' + command.argument, command.summary));
        }
    }
    for (const auto &[name, title, examples] : HelpTopics()) {
        if (!topic || topic == name) {
            Print(fmt::format("\n{}{}", Styled(stdout, Style::BOLD, fmt::format("-- {}", title)), examples));
        }
    }
    return Outcome::DONE;
}

Outcome SetMode(Shell &shell, const Argument &wanted) {
    for (const auto &[name, mode] : OUTPUT_MODES) {
        if (wanted == name) {
            shell.preferences.mode = mode;
        } else if (!wanted && mode == shell.preferences.mode) {
            Print(fmt::format("{}\n", name));
        }
    }
    return Outcome::DONE;
}

Outcome SetMaxRows(Shell &shell, const Argument &text) {
    int32_t count = 0;
    if (!boost::conversion::try_lexical_convert(*text, count) || count < 1) {
        throw Error(fmt::format(".maxrows takes a count of 1 or more, not \"{}\"", *text));
    }
    shell.preferences.max_rows = static_cast<size_t>(count);
    return Outcome::DONE;
}

Outcome SetTimer(Shell &shell, const Argument &state) {
    shell.preferences.timer = state == "on";
    return Outcome::DONE;
}

Outcome ListTables(Shell &shell, const Argument &pattern) {
    shell.Execute(fmt::format(R"(
        WITH tables(database, schema, name, kind) AS (
            SELECT database_name, schema_name, table_name, 'table' FROM duckdb_tables() WHERE NOT internal
            UNION ALL
            SELECT database_name, schema_name, view_name, 'view' FROM duckdb_views() WHERE NOT internal)
        SELECT database, schema, name, if(view IS NULL, kind, 'materialized view') AS kind
        FROM tables LEFT JOIN (SELECT database, schema, view, view AS name FROM system.view_refreshes)
            USING (database, schema, name)
        WHERE name ILIKE {} AND schema NOT IN ('stoker', 'stoker_internal')
        ORDER BY ALL)",
                              QuoteString(pattern.value_or("%"))));
    return Outcome::DONE;
}

Outcome ShowSchema(Shell &shell, const Argument &pattern) {
    const auto definitions = shell.Query(fmt::format(R"(
        WITH tables(database, schema, view, sql) AS (
            SELECT database_name, schema_name, table_name, sql FROM duckdb_tables() WHERE NOT internal
            UNION ALL
            SELECT database_name, schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal)
        SELECT database, schema, view, if(status IS NULL, sql, NULL)
        FROM tables LEFT JOIN system.view_refreshes USING (database, schema, view)
        WHERE view ILIKE {} AND schema NOT IN ('stoker', 'stoker_internal')
        ORDER BY ALL)",
                                                     QuoteString(pattern.value_or("%"))));
    for (const auto &row : definitions.rows) {
        const auto show = fmt::format("SHOW CREATE MATERIALIZED VIEW {}.{}.{}", QuoteName(*row[0]), QuoteName(*row[1]),
                                      QuoteName(*row[2]));
        Print((row[3] ? *row[3] : *shell.Query(show).rows.at(0).at(0) + ";") + "\n");
    }
    return Outcome::DONE;
}

Outcome Read(Shell &shell, const Argument &path) {
    return shell.RunFile(*path);
}

Outcome Quit(Shell &, const Argument &) {
    return Outcome::QUIT;
}

template <class Range, class Member>
std::vector<std::string> Names(const Range &range, Member name) {
    const auto names = range | std::views::transform(name);
    return {names.begin(), names.end()};
}

const std::vector<DotCommand> &Commands() {
    static const std::vector<DotCommand> commands{
        {".help", "[TOPIC]",
         fmt::format("Show all this, or one of: {}", fmt::join(Names(HelpTopics(), &HelpTopic::name), ", ")), Help,
         Names(HelpTopics(), &HelpTopic::name)},
        {".tables", "[PATTERN]", "List tables and views, or those whose names are LIKE the pattern", ListTables},
        {".schema", "[PATTERN]", "Show the statements that would create them", ShowSchema},
        {".read", "FILE", "Run a script", Read},
        {".mode", "[MODE]", "Print results as auto, box, line (one field a line), csv, json or raw", SetMode,
         Names(OUTPUT_MODES, &std::pair<std::string_view, OutputMode>::first)},
        {".maxrows", "COUNT", "Show at most this many rows of a box", SetMaxRows},
        {".timer", "on|off", "Show how long each statement takes", SetTimer, {"on", "off"}},
        {".quit", "", "Leave, as Ctrl-D does", Quit},
        {".exit", "", "The same as .quit", Quit},
    };
    return commands;
}

const DotCommand *FindCommand(const std::string &name) {
    const auto found = std::ranges::find(Commands(), name, &DotCommand::name);
    return found == Commands().end() ? nullptr : &*found;
}

} // namespace

Outcome RunDotCommand(Shell &shell, const std::string &text) {
    const auto words = SplitCommand(text);
    const auto *command = FindCommand(words.front());
    if (!command) {
        const auto suggestion = DidYouMean(words.front(), DotCommandNames());
        throw Error(fmt::format("unknown command \"{}\"{}", words.front(),
                                suggestion.empty() ? ". Enter .help for the list" : suggestion));
    }
    const size_t most_words = command->argument.empty() ? 1 : 2;
    const size_t fewest_words = command->argument.starts_with('[') ? 1 : most_words;
    if (words.size() < fewest_words || words.size() > most_words) {
        throw Error(fmt::format("usage: {} {}", command->name, command->argument));
    }
    const auto argument = words.size() == 2 ? Argument(words[1]) : std::nullopt;
    if (argument && !command->choices.empty() && std::ranges::count(command->choices, *argument) == 0) {
        throw Error(fmt::format("{} takes one of {}, not \"{}\"{}", command->name, fmt::join(command->choices, ", "),
                                *argument, DidYouMean(*argument, command->choices)));
    }
    return command->run(shell, argument);
}

std::vector<std::string> DotCommandNames() {
    return Names(Commands(), &DotCommand::name);
}

std::vector<std::string> DotCommandChoices(const std::string &name) {
    const auto *command = FindCommand(name);
    return command ? command->choices : std::vector<std::string>();
}

} // namespace stoker::shell
