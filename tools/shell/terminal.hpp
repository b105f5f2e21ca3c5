#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace stoker::shell {

enum class Style { BOLD, DIM, PROMPT, FAILURE };

bool IsTerminal(std::FILE *stream);
size_t TerminalWidth(std::FILE *stream);

//! `text` in that style if `stream` is a terminal that shows colour and NO_COLOR is unset, and otherwise as it is.
//! `marker` is put around each escape sequence, for a line editor that must know which bytes take no room.
std::string Styled(std::FILE *stream, Style style, std::string_view text, std::string_view marker = {});

//! On a terminal, spells out the control characters that would let a stored value move the cursor or set the title.
std::string Defanged(std::FILE *stream, std::string_view text);

//! Writes to standard output at once. Throws std::system_error if it cannot.
void Print(std::string_view text);
//! Writes to standard error, and ignores a failure.
void PrintDiagnostic(std::string_view text);

} // namespace stoker::shell
