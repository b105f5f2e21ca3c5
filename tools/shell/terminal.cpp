#include "tools/shell/terminal.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <sys/ioctl.h>
#include <system_error>
#include <unistd.h>

namespace stoker::shell {
namespace {

constexpr size_t DEFAULT_WIDTH = 120;

std::string_view EnvironmentVariable(const char *name) {
    const char *value = std::getenv(name);
    return value ? value : "";
}

std::string_view CodeOf(Style style) {
    switch (style) {
    case Style::BOLD:
        return "1";
    case Style::DIM:
        return "2";
    case Style::PROMPT:
        return "1;33";
    case Style::FAILURE:
        return "1;31";
    }
    return "0";
}

} // namespace

bool IsTerminal(std::FILE *stream) {
    return isatty(fileno(stream)) == 1;
}

size_t TerminalWidth(std::FILE *stream) {
    winsize size{};
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_WIDTH;
}

std::string Styled(std::FILE *stream, Style style, std::string_view text, std::string_view marker) {
    if (!IsTerminal(stream) || !EnvironmentVariable("NO_COLOR").empty() || EnvironmentVariable("TERM") == "dumb") {
        return std::string(text);
    }
    return fmt::format("{0}\x1b[{1}m{0}{2}{0}\x1b[0m{0}", marker, CodeOf(style), text);
}

std::string Defanged(std::FILE *stream, std::string_view text) {
    if (!IsTerminal(stream)) {
        return std::string(text);
    }
    std::string shown;
    for (const char byte : text) {
        if (static_cast<unsigned char>(byte) < ' ' && byte != '\n' && byte != '\t') {
            shown += fmt::format("\\x{:02x}", static_cast<int>(byte));
        } else {
            shown += byte;
        }
    }
    return shown;
}

void Print(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        const int cause = errno;
        std::clearerr(stdout);
        throw std::system_error(cause, std::generic_category(), "cannot write the output");
    }
}

void PrintDiagnostic(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

} // namespace stoker::shell
