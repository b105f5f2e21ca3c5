#pragma once

#include "parser/parser.hpp"

namespace stoker::test {

template <class Family, class Node>
Node ParseAs(std::string_view text) {
    return std::get<Node>(std::get<Family>(ParseStatement(text).body));
}

//! The message of the SqlError that `action` throws, then the part of `text` that it points at, in brackets.
template <class Action>
std::string ErrorOf(std::string_view text, Action action) {
    try {
        action(text);
    } catch (const SqlError &error) {
        const auto span = error.span.value_or(SourceSpan{});
        return fmt::format("{} [{}]", error.what(), text.substr(span.begin, span.end - span.begin));
    }
    return "no error";
}

inline std::string ErrorOf(std::string_view text) {
    return ErrorOf(text, ParseStatement);
}

inline std::string Repeat(std::string_view text, size_t times) {
    std::string repeated;
    for (size_t i = 0; i < times; i++) {
        repeated += text;
    }
    return repeated;
}

} // namespace stoker::test
