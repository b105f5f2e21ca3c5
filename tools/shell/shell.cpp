#include "tools/shell/shell.hpp"

#include "tools/shell/dot_commands.hpp"
#include "tools/shell/error_report.hpp"
#include "tools/shell/result_printer.hpp"
#include "tools/shell/signals.hpp"
#include "tools/shell/terminal.hpp"

#include <boost/scope/scope_exit.hpp>

#include <cstring>

namespace stoker::shell {
namespace {

constexpr size_t MAX_NESTED_FILES = 32;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

//! Unlike std::getline, it ends when a signal arrives, and it never gives part of a line for the whole.
bool ReadLine(std::FILE *input, const std::string &source, std::string &line) {
    line.clear();
    int byte = 0;
    while ((byte = getc_unlocked(input)) != EOF && byte != '\n') {
        line.push_back(static_cast<char>(byte));
    }
    if (std::ferror(input) && Signals::Pending() == 0) {
        throw Error(fmt::format("cannot read {}: {}", source, std::strerror(errno)));
    }
    return Signals::Pending() == 0 && (byte != EOF || !line.empty());
}

} // namespace

Outcome Shell::RunStream(std::FILE *input, const std::string &source) {
    ScriptReader reader;
    for (std::string line; ReadLine(input, source, line);) {
        if (const auto outcome = RunItems(reader.Feed(line), source); outcome != Outcome::DONE) {
            return outcome;
        }
    }
    if (Signals::Pending() != 0) {
        return Outcome::FAILED;
    }
    const auto last = reader.Finish();
    return last ? RunItem(*last, source) : Outcome::DONE;
}

Outcome Shell::RunText(std::string text, const std::string &source) {
    if (text.empty()) {
        return Outcome::DONE;
    }
    const File input(fmemopen(text.data(), text.size(), "r"), std::fclose);
    return RunStream(input.get(), source);
}

Outcome Shell::RunFile(const std::string &path) {
    if (open_files == MAX_NESTED_FILES) {
        throw Error(fmt::format("scripts are nested {} deep. Does {} read itself?", open_files, path));
    }
    const File input(std::fopen(path.c_str(), "re"), std::fclose);
    if (!input) {
        throw Error(fmt::format("cannot open {}: {}", path, std::strerror(errno)));
    }
    open_files++;
    const boost::scope::scope_exit close([this] { open_files--; });
    return RunStream(input.get(), path);
}

Outcome Shell::RunItems(const std::vector<ScriptItem> &items, const std::string &source) {
    for (const auto &item : items) {
        if (const auto outcome = RunItem(item, source); outcome != Outcome::DONE) {
            return outcome;
        }
    }
    return Outcome::DONE;
}

Outcome Shell::RunItem(const ScriptItem &item, const std::string &source) {
    if (Signals::Pending() != 0) {
        return Outcome::FAILED;
    }
    try {
        // DuckDB would take the byte for the end, and run half of the statement.
        if (item.text.find('\0') != std::string::npos) {
            throw Error("the script holds a NUL byte. If it is in UTF-16, save it as UTF-8");
        }
        if (item.is_command) {
            return RunDotCommand(*this, item.text);
        }
        ExecuteTimed(item.text);
        return Outcome::DONE;
    } catch (const std::system_error &error) {
        if (error.code() != std::errc::broken_pipe && error.code() != std::errc::interrupted) {
            ReportError(error.what(), item, source);
        }
    } catch (const Error &error) {
        ReportError(error.what(), item, source);
    } catch (const std::exception &error) {
        ReportError(duckdb::ErrorData(error).Message(), item, source);
    }
    return Outcome::FAILED;
}

void Shell::ExecuteTimed(const std::string &sql) {
    const auto started = std::chrono::steady_clock::now();
    Execute(sql);
    if (preferences.timer) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
        PrintDiagnostic(Styled(stderr, Style::DIM, fmt::format("Run time: {:.3f} s", elapsed.count())) + '\n');
    }
}

void Shell::Execute(const std::string &sql) {
    auto &native = connection.Native();
    // A stream that is left half read would hold its transaction until the next statement.
    const boost::scope::scope_exit end_stream([&] { native.context->CancelTransaction(); });
    // DuckDB expands some statements into several.
    for (auto result = native.SendQuery(sql); result; result = std::move(result->next)) {
        if (result->HasError()) {
            throw Error(result->GetError());
        }
        PrintResult(*native.context, *result, preferences.mode, preferences.max_rows);
    }
}

} // namespace stoker::shell
