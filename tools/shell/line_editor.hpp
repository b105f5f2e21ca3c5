#pragma once

#include "tools/shell/completion.hpp"
#include "tools/shell/history.hpp"

#include <cstdio>
#include <functional>

struct editline;

namespace stoker::shell {

//! Reads lines from the terminal with libedit: Emacs keys, history, Ctrl-R and Tab. It honours ~/.editrc.
class LineEditor {
public:
    //! Takes the line up to the cursor, and the rest of it.
    using Completer = std::function<Completions(const std::string &, const std::string &)>;

    LineEditor(CommandHistory &entries, Completer complete);
    LineEditor(const LineEditor &) = delete;
    LineEditor &operator=(const LineEditor &) = delete;

    //! A line without its last line break; a recalled statement has others. Nothing after Ctrl-D or a signal.
    std::optional<std::string> Read(const std::string &label);

private:
    static LineEditor &Of(editline *native);
    unsigned char OnTab();
    void ListCandidates(const std::set<std::string> &candidates) const;

    Completer complete;
    std::FILE *output;
    std::string prompt;
    std::unique_ptr<editline, void (*)(editline *)> editor;
};

//! Sets up the process for the editor. Call it before any thread starts.
void PrepareLineEditing();

} // namespace stoker::shell
