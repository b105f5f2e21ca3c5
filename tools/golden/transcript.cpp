#include "tools/golden/transcript.hpp"

#include "common/sql_text.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tests/support/test_options.hpp"
#include "tools/golden/result_text.hpp"
#include "tools/shell/script_reader.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <future>
#include <span>

namespace stoker::golden {
namespace {

using Words = std::span<const std::string>;

constexpr std::chrono::seconds STEP_LIMIT{90};

//! Names the step that hangs, which a test runner's own time limit could not.
class Watchdog {
public:
    explicit Watchdog(const std::string &place)
        : watcher([place, ended = step_ended.get_future()] {
              if (ended.wait_for(STEP_LIMIT) == std::future_status::timeout) {
                  fmt::print(stderr, "{}: did not end and settle within {} s\n", place, STEP_LIMIT.count());
                  std::_Exit(EXIT_FAILURE);
              }
          }) {}
    ~Watchdog() { step_ended.set_value(); }

private:
    std::promise<void> step_ended;
    std::jthread watcher;
};

class Run {
public:
    Run() {
        std::filesystem::current_path(directory.Path());
        Reopen({});
    }
    ~Run() {
        Close();
        std::error_code ignored;
        std::filesystem::current_path(first_directory, ignored);
    }

    //! What the step prints.
    std::string Step(const shell::ScriptItem &item) {
        std::string output;
        if (item.is_command) {
            const auto words = shell::SplitCommand(item.text);
            Direct(words.front(), Words(words).subspan(1));
        } else {
            output = Execute(item.text);
        }
        engine->WaitUntilIdle();
        return output;
    }

private:
    std::string Execute(const std::string &sql) {
        if (!sessions.contains(session)) {
            sessions.emplace(session, engine->Connect());
        }
        try {
            auto result = sessions.at(session).Query(sql);
            // Before the table is laid out, so that the directory's length leaves no trace.
            for (auto &value : result.rows | std::views::join) {
                value = value ? std::optional(Scrubbed(*value)) : std::nullopt;
            }
            return result.columns.empty() ? "" : render(result);
        } catch (const Error &error) {
            return fmt::format("!! {}\n", Scrubbed(error.what()));
        }
    }

    void Direct(const std::string &name, Words arguments) {
        const auto text = fmt::format("{}", fmt::join(arguments, " "));
        if (name == ".advance" && !arguments.empty()) {
            engine->AdvanceClock(Microseconds("INTERVAL", text));
        } else if (name == ".clock" && !arguments.empty()) {
            engine->AdvanceClock(EngineOptions::Time(Microseconds("TIMESTAMP", text)) - engine->Now());
        } else if (name == ".restart") {
            Reopen(Microseconds("INTERVAL", arguments.empty() ? "0 seconds" : text));
        } else if (name == ".open" && !arguments.empty()) {
            Configure(arguments.front(), arguments.subspan(1));
            Reopen({});
        } else if (name == ".session" && arguments.size() == 1) {
            session = text;
        } else if (name == ".mode" && (text == "line" || text == "table")) {
            render = text == "line" ? AsLines : AsTable;
        } else {
            throw Error("sql-tests/README.md lists no such directive");
        }
    }

    void Configure(const std::string &database, Words settings) {
        options = testing::TestOptions(database);
        for (const auto &setting : settings) {
            const size_t equals = setting.find('=');
            if (equals == std::string::npos) {
                throw Error(fmt::format("expected setting=value, but found {}", setting));
            }
            options.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
        }
    }

    void Reopen(std::chrono::microseconds downtime) {
        if (engine) {
            options.manual_clock = engine->Now() + downtime;
        }
        Close();
        engine.emplace(options);
        session = "main";
    }

    void Close() {
        sessions.clear();
        engine.reset();
    }

    std::chrono::microseconds Microseconds(std::string_view type, const std::string &text) {
        const auto result = engine->Query(fmt::format("SELECT epoch_us({}::{})", QuoteString(text), type));
        return std::chrono::microseconds(std::stoll(result.Value()));
    }

    [[nodiscard]] std::string Scrubbed(const std::string &text) const {
        return boost::replace_all_copy(text, directory.Path().string(), "<dir>");
    }

    std::filesystem::path first_directory = std::filesystem::current_path();
    testing::TemporaryDirectory directory;
    EngineOptions options = testing::TestOptions("test.duckdb");
    std::optional<Engine> engine;
    std::map<std::string, Connection> sessions;
    std::string session;
    std::string (*render)(const Result &) = AsTable;
};

} // namespace

std::string Transcribe(const std::filesystem::path &script) {
    std::ifstream input(script);
    if (!input) {
        throw Error(fmt::format("{}: cannot be read", script.string()));
    }
    Run run;
    std::string transcript;
    const auto step = [&](const shell::ScriptItem &item) {
        const auto place = fmt::format("{}:{}", script.string(), item.line);
        const Watchdog watchdog(place);
        try {
            transcript += run.Step(item);
        } catch (const Error &error) {
            throw Error(fmt::format("{}: {}", place, error.what()));
        }
    };
    shell::ScriptReader reader;
    for (std::string line; std::getline(input, line);) {
        transcript += line + '\n';
        std::ranges::for_each(reader.Feed(line), step);
    }
    if (const auto last = reader.Finish()) {
        step(*last);
    }
    return transcript;
}

} // namespace stoker::golden
