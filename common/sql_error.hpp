#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

//! Byte offsets into one statement's text. `end` is one past the last byte.
struct SourceSpan {
    size_t begin = 0;
    size_t end = 0;
};

//! A mistake that the user can mend. The message says what is wrong and what to do.
class SqlError : public std::runtime_error {
public:
    template <class... Args>
    SqlError(SourceSpan span, fmt::format_string<Args...> format, Args &&...args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), span(span) {}

    //! For a failure that belongs to no one place in the text.
    template <class... Args>
    explicit SqlError(fmt::format_string<Args...> format, Args &&...args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}

    //! The message with line, column and caret. The statement starts at `statement_offset` in `script`.
    [[nodiscard]] std::string Render(std::string_view script, size_t statement_offset = 0) const;

    std::optional<SourceSpan> span;
};

//! The candidate nearest to `typed`, ignoring case, if it is near enough to be a slip.
std::optional<std::string> ClosestMatch(std::string_view typed, const std::vector<std::string> &candidates);

//! `. Did you mean "x"?`, to end a message with, or nothing.
std::string DidYouMean(std::string_view typed, const std::vector<std::string> &candidates);

//! The first few, then how many more there are.
std::string ListSome(const std::vector<std::string> &names);

} // namespace stoker
