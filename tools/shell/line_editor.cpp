#include "tools/shell/line_editor.hpp"

#include "common/sql_text.hpp"
#include "tools/shell/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <histedit.h>
#include <ranges>
#include <sys/ioctl.h>
#include <unistd.h>

namespace stoker::shell {
namespace {

constexpr char INVISIBLE_MARKER = '\1';
constexpr size_t MAX_LISTED = 100;
constexpr std::array<std::pair<const char *, const char *>, 8> KEYS{{
    {"^I", "complete"},
    {"^R", "em-inc-search-prev"},
    {"^W", "ed-delete-prev-word"},
    {"\\e[1~", "ed-move-to-beg"},
    {"\\e[4~", "ed-move-to-end"},
    {"\\e[3~", "ed-delete-next-char"},
    {"\\e[1;5C", "em-next-word"},
    {"\\e[1;5D", "ed-prev-word"},
}};

//! A tab with more input right behind it was pasted, not typed.
bool IsPasting() {
    int waiting_bytes = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &waiting_bytes) == 0 && waiting_bytes > 0;
}

std::string CommonPrefix(const std::set<std::string> &sorted) {
    const auto &first = *sorted.begin();
    auto end = std::ranges::mismatch(first, *sorted.rbegin()).in1;
    while (end != first.begin() && end != first.end() && ContinuesCharacter(*end)) {
        --end;
    }
    return {first.begin(), end};
}

} // namespace

void PrepareLineEditing() {
    // SQL is UTF-8 whatever the user's locale, and in the C locale libedit would drop all but ASCII.
    if (!std::setlocale(LC_CTYPE, "C.UTF-8")) {
        std::setlocale(LC_CTYPE, "");
    }
    // An installed shell brings its own ncurses, which would look only where it was built.
    setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
}

LineEditor::LineEditor(CommandHistory &entries, Completer complete)
    : complete(std::move(complete)), output(IsTerminal(stdout) ? stdout : stderr),
      editor(el_init("stoker", stdin, output, stderr), el_end) {
    auto *native = editor.get();
    el_set(native, EL_CLIENTDATA, this);
    el_set(native, EL_EDITOR, "emacs");
    el_set(native, EL_SIGNAL, 1);
    el_set(native, EL_HIST, history, entries.Native());
    el_set(native, EL_PROMPT_ESC, +[](EditLine *line) { return Of(line).prompt.data(); }, INVISIBLE_MARKER);
    el_set(native, EL_ADDFN, "complete", "Complete a word", +[](EditLine *line, int) { return Of(line).OnTab(); });
    for (const auto &[key, function] : KEYS) {
        el_set(native, EL_BIND, key, function, nullptr);
    }
    el_source(native, nullptr);
}

std::optional<std::string> LineEditor::Read(const std::string &label) {
    // libedit drops an invisible sequence that ends the prompt, so the space comes after it.
    prompt = Styled(output, Style::PROMPT, Defanged(output, label), {&INVISIBLE_MARKER, 1}) + ' ';
    int count = 0;
    const char *text = el_gets(editor.get(), &count);
    if (!text || count <= 0) {
        std::fputc('\n', output);
        return std::nullopt;
    }
    const std::string_view line(text);
    return std::string(line.substr(0, line.size() - (line.ends_with('\n') ? 1 : 0)));
}

LineEditor &LineEditor::Of(EditLine *native) {
    void *self = nullptr;
    el_get(native, EL_CLIENTDATA, &self);
    return *static_cast<LineEditor *>(self);
}

unsigned char LineEditor::OnTab() {
    const auto *line = el_line(editor.get());
    const std::string before(line->buffer, line->cursor);
    if (IsPasting() || before.find_first_not_of(" \t") == std::string::npos) {
        el_insertstr(editor.get(), "\t");
        return CC_REFRESH;
    }
    Completions found;
    try {
        found = complete(before, {line->cursor, line->lastchar});
    } catch (const std::exception &) {
        // It must not unwind through libedit.
        return CC_ERROR;
    }
    if (found.candidates.empty() || found.typed_bytes > before.size()) {
        return CC_ERROR;
    }
    auto replacement = CommonPrefix(found.candidates);
    if (found.candidates.size() > 1 && replacement.size() <= found.typed_bytes) {
        ListCandidates(found.candidates);
        return CC_REDISPLAY;
    }
    if (found.candidates.size() == 1 && !replacement.ends_with('.') && !replacement.ends_with('/')) {
        replacement += ' ';
    }
    const auto typed = std::string_view(before).substr(before.size() - found.typed_bytes);
    el_deletestr(editor.get(), static_cast<int>(std::ranges::count_if(typed, std::not_fn(ContinuesCharacter))));
    el_insertstr(editor.get(), replacement.c_str());
    return CC_REFRESH;
}

void LineEditor::ListCandidates(const std::set<std::string> &candidates) const {
    auto listed = candidates | std::views::take(MAX_LISTED);
    const size_t width = std::ranges::max(listed | std::views::transform(&std::string::size)) + 2;
    const size_t columns = std::max<size_t>(1, TerminalWidth(output) / width);
    std::string text;
    size_t count = 0;
    for (const auto &candidate : listed) {
        text += fmt::format("{}{:{}}", count++ % columns == 0 ? "\n" : "", candidate, width);
    }
    if (count < candidates.size()) {
        text += fmt::format("\n... and {} more", candidates.size() - count);
    }
    std::fputs(Defanged(output, text + '\n').c_str(), output);
}

} // namespace stoker::shell
