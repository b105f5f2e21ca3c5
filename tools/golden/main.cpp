#include "tests/support/temporary_directory.hpp"
#include "tools/golden/transcript.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace {

namespace fs = std::filesystem;

std::string ReadFile(const fs::path &path) {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

void WriteFile(const fs::path &path, const std::string &text) {
    if (!(std::ofstream(path) << text << std::flush)) {
        throw std::runtime_error(fmt::format("{}: cannot be written", path.string()));
    }
}

void ShowDifference(const fs::path &expected_path, const std::string &actual) {
    const stoker::testing::TemporaryDirectory directory;
    const auto actual_path = directory / "actual";
    WriteFile(actual_path, actual);
    const auto *expected = expected_path.c_str();
    const std::array<const char *, 9> arguments{"diff", "-NU6",   "-L",     expected,
                                                "-L",   "actual", expected, actual_path.c_str()};
    pid_t child = 0;
    std::fflush(stdout);
    if (posix_spawnp(&child, "diff", nullptr, nullptr, const_cast<char *const *>(arguments.data()), environ) == 0) {
        waitpid(child, nullptr, 0);
    } else {
        fmt::print("{}", actual);
    }
}

bool Check(const fs::path &script, bool update) {
    const auto expected_path = fs::path(script).replace_extension(".out");
    const auto actual = stoker::golden::Transcribe(script);
    if (actual == ReadFile(expected_path)) {
        return true;
    }
    if (update) {
        WriteFile(expected_path, actual);
        fmt::print("updated {}\n", expected_path.string());
        return true;
    }
    ShowDifference(expected_path, actual);
    fmt::print("FAILED {}. If the new output is right, run again with --update.\n", script.string());
    return false;
}

} // namespace

int main(int argc, char **argv) {
    std::vector<std::string> scripts(argv + 1, argv + argc);
    const bool update = std::erase(scripts, "--update") > 0;
    if (scripts.empty() || !std::ranges::all_of(scripts, [](const auto &name) { return name.ends_with(".sql"); })) {
        fmt::print(stderr, "Usage: stoker_golden [--update] FILE.sql...\n");
        return 2;
    }
    bool passed = true;
    for (const auto &script : scripts) {
        try {
            passed &= Check(script, update);
        } catch (const std::exception &error) {
            fmt::print(stderr, "{}\n", error.what());
            passed = false;
        }
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
