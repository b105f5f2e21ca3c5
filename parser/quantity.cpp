#include "parser/quantity.hpp"

#include "common/sql_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <set>

namespace stoker {
namespace {

using namespace std::chrono;

constexpr std::string_view DIGITS = "0123456789";
constexpr std::string_view LETTERS = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view SPACES = " \t\r\n";
constexpr int64_t MAX_YEARS = 1000;

struct TimeUnit {
    std::string_view name;
    std::array<std::string_view, 2> abbreviations;
    int64_t months;
    Duration fixed;
};

constexpr auto TIME_UNITS = std::to_array<TimeUnit>({
    {"microsecond", {"us", "usec"}, 0, microseconds(1)},
    {"millisecond", {"ms", "msec"}, 0, milliseconds(1)},
    {"second", {"s", "sec"}, 0, seconds(1)},
    {"minute", {"m", "min"}, 0, minutes(1)},
    {"hour", {"h", "hr"}, 0, hours(1)},
    {"day", {"d", "d"}, 0, days(1)},
    {"week", {"w", "wk"}, 0, weeks(1)},
    {"month", {"mon", "mon"}, 1, {}},
    {"quarter", {"q", "q"}, 3, {}},
    {"year", {"y", "yr"}, 12, {}},
});

template <class... Args>
[[noreturn]] void Refuse(std::optional<SourceSpan> where, fmt::format_string<Args...> format, Args &&...args) {
    if (where) {
        throw SqlError(*where, format, std::forward<Args>(args)...);
    }
    throw SqlError(format, std::forward<Args>(args)...);
}

//! Takes a run of `characters` from the front of `rest`.
std::string_view Take(std::string_view &rest, std::string_view characters) {
    const auto taken = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(taken.size());
    return taken;
}

//! The largest number stands for any that is too large.
int64_t ToNumber(std::string_view digits) {
    int64_t number = INT64_MAX;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
}

const TimeUnit &FindTimeUnit(std::string_view word, std::optional<SourceSpan> where) {
    const auto singular = word.size() > 2 && word.ends_with('s') ? word.substr(0, word.size() - 1) : word;
    std::vector<std::string> names;
    for (const auto &unit : TIME_UNITS) {
        if (singular == unit.name || std::ranges::count(unit.abbreviations, singular) > 0) {
            return unit;
        }
        names.emplace_back(unit.name);
    }
    const auto suggestion = DidYouMean(word, names);
    Refuse(where, "\"{:.40}\" is not a unit of time{}", word,
           suggestion.empty() ? ". Use SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER or YEAR" : suggestion);
}

std::optional<uint64_t> FindSizeUnit(std::string_view word) {
    if (word.empty() || word == "b" || word == "byte" || word == "bytes") {
        return 1;
    }
    uint64_t decimal = 1;
    uint64_t binary = 1;
    for (const std::string prefix : {"kilo", "mega", "giga", "tera", "peta"}) {
        decimal *= 1000;
        binary *= 1024;
        const auto initial = prefix.substr(0, 1);
        if (word == initial || word == initial + "b" || word == prefix + "byte" || word == prefix + "bytes") {
            return decimal;
        }
        if (word == initial + "ib") {
            return binary;
        }
    }
    return std::nullopt;
}

} // namespace

ast::TimeSpan ParseSpan(std::string_view text, std::optional<SourceSpan> where, FinestUnit finest) {
    const auto folded = FoldCase(text);
    std::string_view rest = folded;
    ast::TimeSpan span{.span = where.value_or(SourceSpan{})};
    std::set<std::string_view> seen;
    Take(rest, SPACES);
    do {
        const auto digits = Take(rest, DIGITS);
        Take(rest, SPACES);
        const auto word = Take(rest, LETTERS);
        Take(rest, SPACES);
        if (digits.empty() || word.empty()) {
            Refuse(where, "'{:.40}' is not a span. Give whole numbers with units, as in 1 HOUR 30 MINUTES", text);
        }
        const auto &unit = FindTimeUnit(word, where);
        if (finest == FinestUnit::SECOND && unit.months == 0 && unit.fixed < seconds(1)) {
            Refuse(where, "a schedule counts whole seconds, so it cannot use {}s", unit.name);
        }
        if (!seen.insert(unit.name).second) {
            Refuse(where, "this span counts {}s twice. Add them up", unit.name);
        }
        const int64_t count = ToNumber(digits);
        const int64_t room = unit.months > 0 ? (MAX_YEARS * 12 - span.months) / unit.months
                                             : (years(MAX_YEARS) - span.fixed) / unit.fixed;
        if (count > room) {
            Refuse(where, "a span can be at most {} years", MAX_YEARS);
        }
        span.months += count * unit.months;
        span.fixed += count * unit.fixed;
    } while (!rest.empty());
    return span;
}

uint64_t ParseSize(std::string_view text, std::optional<SourceSpan> where) {
    const auto folded = FoldCase(text);
    std::string_view rest = folded;
    Take(rest, SPACES);
    const auto whole = Take(rest, DIGITS);
    const bool has_point = rest.starts_with('.');
    rest.remove_prefix(has_point ? 1 : 0);
    const auto fraction = Take(rest, DIGITS);
    Take(rest, SPACES);
    const auto unit_bytes = FindSizeUnit(Take(rest, LETTERS));
    Take(rest, SPACES);
    if (whole.empty() || !unit_bytes || (has_point && unit_bytes == 1) || !rest.empty()) {
        Refuse(where,
               "'{:.40}' is not a size. Give a byte count, or a number with KB, MB, GB, TB, KiB, MiB, GiB or TiB",
               text);
    }
    const auto count = static_cast<uint64_t>(ToNumber(whole));
    if (count >= INT64_MAX / *unit_bytes) {
        Refuse(where, "this size is too large. It must be below 8 EiB");
    }
    uint64_t fraction_bytes = 0;
    for (const char digit : std::views::reverse(fraction)) {
        fraction_bytes = (fraction_bytes + static_cast<uint64_t>(digit - '0') * *unit_bytes) / 10;
    }
    return count * *unit_bytes + fraction_bytes;
}

} // namespace stoker
