#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::shell {

//! A statement with its `;`, or a dot command.
struct ScriptItem {
    bool is_command = false;
    std::string text;
    //! Where it starts, counting from 1.
    size_t line = 0;
};

//! Cuts a script into items as its lines arrive, so that each can run before the next is typed or piped.
//! A line between statements is a dot command if it starts with `.`, and a comment if it starts with `#`.
class ScriptReader {
public:
    //! The items that this line completes. It takes a line without its `\n`, and drops a BOM and a last `\r`.
    std::vector<ScriptItem> Feed(std::string_view line);
    //! At the end of the script: the statement that lacks its `;`, if there is one.
    std::optional<ScriptItem> Finish();

    [[nodiscard]] bool IsBetweenStatements() const { return pending.empty(); }

private:
    std::vector<ScriptItem> Scan();

    size_t lines_read = 0;
    //! The lines of the unfinished statement or comment.
    std::string pending;
    //! Scanning resumes here: at the end of `pending`, or at a token that is still open.
    size_t scanned = 0;
    std::optional<size_t> statement_offset;
    size_t statement_line = 0;
};

//! A dot command's name and arguments. Quotes keep spaces in an argument.
std::vector<std::string> SplitCommand(const std::string &command);

} // namespace stoker::shell
