#include "tools/shell/repl.hpp"

#include "executor/host/settings.hpp"
#include "tools/shell/line_editor.hpp"
#include "tools/shell/signals.hpp"
#include "tools/shell/terminal.hpp"

#include <duckdb.hpp>

#include <csignal>
#include <sstream>

namespace stoker::shell {
namespace {

//! Runs no query, so it works in a transaction that has failed. A `*` marks an open transaction.
std::string PromptFor(duckdb::Connection &connection) {
    duckdb::Value group;
    connection.context->TryGetCurrentSetting(COMPUTE_GROUP_SETTING, group);
    const auto name = group.IsNull() ? "" : group.ToString();
    return fmt::format("stoker @{}{}>", name.empty() ? "default" : name, connection.IsAutoCommit() ? "" : "*");
}

//! The lines typed since the last full prompt.
struct Entry {
    void Add(const std::string &lines) {
        text += lines + '\n';
        std::istringstream input(lines + '\n');
        for (std::string line; std::getline(input, line);) {
            std::ranges::move(reader.Feed(line), std::back_inserter(items));
        }
    }

    ScriptReader reader;
    std::string text;
    std::vector<ScriptItem> items;
};

} // namespace

void RunRepl(Engine &engine, Connection &connection, Shell &shell) {
    Print(fmt::format("Stoker {} on DuckDB {}\nEnter .help for commands and examples.\n", Engine::Version(),
                      duckdb::DuckDB::LibraryVersion()));
    // A query for names that fails must not take the user's transaction with it.
    auto outside_transaction = engine.Connect();
    Entry entry;
    CommandHistory history;
    LineEditor editor(history, [&](const std::string &line, const std::string &after) {
        return Complete(connection.Native().IsAutoCommit() ? connection : outside_transaction, entry.text + line,
                        after);
    });
    while (Signals::Pending() == 0) {
        const auto prompt = PromptFor(connection.Native());
        const auto lines = editor.Read(entry.text.empty() ? prompt : fmt::format("{:>{}}", "...>", prompt.size()));
        if (lines) {
            entry.Add(*lines);
            if (!entry.reader.IsBetweenStatements()) {
                continue;
            }
            history.Add(entry.text.substr(0, entry.text.size() - 1));
            if (shell.RunItems(entry.items, {}) == Outcome::QUIT) {
                return;
            }
        } else if (Signals::Pending() != SIGINT) {
            return;
        }
        entry = {};
        Signals::ForgetInterrupt();
    }
}

} // namespace stoker::shell
