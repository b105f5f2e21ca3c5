#include "analyzer/options.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"
#include "parser/quantity.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace stoker {
namespace {

std::optional<std::string> FindIgnoringCase(const std::vector<std::string> &words, std::string_view typed) {
    const auto found = std::ranges::find_if(words, [&](const auto &word) { return EqualsIgnoringCase(word, typed); });
    return found == words.end() ? std::nullopt : std::optional(*found);
}

//! A near miss is named; anything else gets the whole list.
std::string Advise(std::string_view typed, const std::vector<std::string> &choices) {
    const auto suggestion = DidYouMean(typed, choices);
    return suggestion.empty() ? fmt::format(". Use one of: {}", fmt::join(choices, ", ")) : suggestion;
}

template <class Read>
auto ReadIfGiven(const ast::Option *option, Read read) {
    return option ? std::optional(read(option->value)) : std::nullopt;
}

} // namespace

int64_t ReadInteger(std::string_view name, const ast::Value &value, int64_t min, int64_t max) {
    const char *text_end = value.text.data() + value.text.size();
    int64_t number = 0;
    const auto [end, error] = std::from_chars(value.text.data(), text_end, number);
    if (error != std::errc() || end != text_end || number < min || number > max) {
        throw SqlError(value.span, "{} must be a whole number from {} to {}", name, min, max);
    }
    return number;
}

bool ReadBoolean(std::string_view name, const ast::Value &value) {
    if (FindIgnoringCase({"true", "on", "1"}, value.text)) {
        return true;
    }
    if (FindIgnoringCase({"false", "off", "0"}, value.text)) {
        return false;
    }
    throw SqlError(value.span, "{} must be true or false", name);
}

Duration ReadDuration(std::string_view name, const ast::Value &value, Duration min, Duration max) {
    const auto span = ParseSpan(value.text, value.span);
    if (span.months > 0) {
        throw SqlError(value.span, "{} needs a fixed length, which months and years lack. Give it in days", name);
    }
    if (span.fixed < min || span.fixed > max) {
        throw SqlError(value.span, "{} must be from {} to {}", name, FormatSpan(0, min), FormatSpan(0, max));
    }
    return span.fixed;
}

uint64_t ReadSize(std::string_view name, const ast::Value &value, uint64_t min_bytes, uint64_t max_bytes) {
    const uint64_t size_bytes = ParseSize(value.text, value.span);
    if (size_bytes < min_bytes) {
        throw SqlError(value.span, "{} must be at least {}", name, FormatSize(min_bytes));
    }
    if (size_bytes > max_bytes) {
        throw SqlError(value.span, "{} can be at most {}", name, FormatSize(max_bytes));
    }
    return size_bytes;
}

std::string ReadChoice(std::string_view name, const ast::Value &value, const std::vector<std::string> &choices) {
    if (auto choice = FindIgnoringCase(choices, value.text)) {
        return *choice;
    }
    throw SqlError(value.span, "{} cannot be \"{:.80}\"{}", name, value.text, Advise(value.text, choices));
}

Options::Options(const std::vector<ast::Option> &options, const std::vector<std::string> &known, std::string_view noun)
    : options(options) {
    for (const auto &option : options) {
        const auto &name = option.name;
        if (!FindIgnoringCase(known, name.text)) {
            throw SqlError(name.span, "unknown {} \"{:.80}\"{}", noun, name.text, Advise(name.text, known));
        }
        if (Find(name.text) != &option) {
            throw SqlError(name.span, "the {} \"{}\" is given twice. Remove one", noun, name.text);
        }
    }
}

const ast::Option *Options::Find(std::string_view name) const {
    const auto found =
        std::ranges::find_if(options, [&](const auto &option) { return EqualsIgnoringCase(option.name.text, name); });
    return found == options.end() ? nullptr : &*found;
}

std::optional<int64_t> Options::Integer(std::string_view name, int64_t min, int64_t max) const {
    return ReadIfGiven(Find(name), [&](const auto &value) { return ReadInteger(name, value, min, max); });
}

std::optional<bool> Options::Boolean(std::string_view name) const {
    return ReadIfGiven(Find(name), [&](const auto &value) { return ReadBoolean(name, value); });
}

std::optional<Duration> Options::Span(std::string_view name, Duration min, Duration max) const {
    return ReadIfGiven(Find(name), [&](const auto &value) { return ReadDuration(name, value, min, max); });
}

std::optional<uint64_t> Options::Size(std::string_view name, uint64_t min_bytes, uint64_t max_bytes) const {
    return ReadIfGiven(Find(name), [&](const auto &value) { return ReadSize(name, value, min_bytes, max_bytes); });
}

std::optional<uint64_t> Options::SizePerSecond(std::string_view name, uint64_t min_bytes, uint64_t max_bytes) const {
    return ReadIfGiven(Find(name), [&](ast::Value value) {
        if (FoldCase(value.text).ends_with("/s")) {
            value.text.resize(value.text.size() - 2);
        }
        return ReadSize(name, value, min_bytes, max_bytes);
    });
}

std::optional<std::string> Options::Choice(std::string_view name, const std::vector<std::string> &choices) const {
    return ReadIfGiven(Find(name), [&](const auto &value) { return ReadChoice(name, value, choices); });
}

std::optional<ast::Name> Options::Name(std::string_view name) const {
    return ReadIfGiven(Find(name), [&](const auto &value) {
        if (value.text.empty()) {
            throw SqlError(value.span, "{} needs a name", name);
        }
        return ast::Name{value.text, value.span};
    });
}

} // namespace stoker
