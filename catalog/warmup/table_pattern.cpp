#include "catalog/warmup/table_pattern.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <algorithm>
#include <vector>

namespace stoker {
namespace {

constexpr std::string_view WILDCARDS = "*?";
constexpr size_t NONE = std::string_view::npos;

size_t NextCharacter(std::string_view text, size_t position) {
    do {
        position++;
    } while (position < text.size() && ContinuesCharacter(text[position]));
    return position;
}

bool RunEndsInStar(std::string_view text, size_t position, uint64_t &steps) {
    const size_t end = std::min(text.find_first_not_of('?', position), text.size());
    steps += end - position;
    return text.substr(end).starts_with('*');
}

//! Takes one part off the front of `rest`, leaving the dot that follows it.
Glob TakePart(std::string_view &rest, std::string_view pattern) {
    const bool quoted = rest.starts_with('"');
    std::string part;
    if (quoted) {
        while (rest.starts_with('"')) {
            const size_t closing = rest.find('"', 1);
            if (closing == NONE) {
                throw SqlError("the pattern {} has a double quote that is not closed", QuoteString(pattern));
            }
            part += rest.substr(1, closing - 1);
            rest.remove_prefix(closing + 1);
            if (rest.starts_with('"')) {
                part += '"';
            }
        }
    } else {
        part = rest.substr(0, rest.find_first_of(".\""));
        rest.remove_prefix(part.size());
    }
    if (!rest.empty() && rest.front() != '.') {
        throw SqlError("in the pattern {}, double quotes must enclose a whole part", QuoteString(pattern));
    }
    if (part.empty()) {
        throw SqlError("the pattern {} has an empty part. Write * to match any name", QuoteString(pattern));
    }
    return quoted ? Glob::Literal(part) : Glob::WithWildcards(part);
}

} // namespace

Glob Glob::WithWildcards(std::string_view text) {
    Glob glob;
    for (const char byte : FoldCase(text)) {
        if (byte == '?' && glob.text.ends_with('*')) {
            glob.text.insert(glob.text.size() - 1, 1, '?');
        } else if (byte != '*' || !glob.text.ends_with('*')) {
            glob.text += byte;
        }
    }
    glob.literal = glob.text.find_first_of(WILDCARDS) == NONE;
    return glob;
}

Glob Glob::Literal(std::string_view text) {
    Glob glob;
    glob.text = FoldCase(text);
    return glob;
}

bool Glob::Matches(std::string_view name) const {
    uint64_t steps = 0;
    return literal ? text == name : Consumes(name, true, steps);
}

bool Glob::Covers(const Glob &other, uint64_t &steps) const {
    steps++;
    return literal ? other.literal && text == other.text : Consumes(other.text, other.literal, steps);
}

// Only the latest star is ever retried, which is what keeps this from taking exponential time. If the subject has
// wildcards, its star may stand for any run, so only a run of ours that has a star can absorb it.
bool Glob::Consumes(std::string_view subject, bool subject_is_literal, uint64_t &steps) const {
    size_t ours = 0;
    size_t theirs = 0;
    size_t after_star = NONE;
    size_t absorbed_to = 0;
    for (; theirs < subject.size(); steps++) {
        const bool has_more = ours < text.size();
        if (has_more && text[ours] == '*') {
            after_star = ++ours;
            absorbed_to = theirs;
        } else if (has_more && text[ours] == '?' && (subject_is_literal || subject[theirs] != '*')) {
            ours++;
            theirs = NextCharacter(subject, theirs);
        } else if (has_more && text[ours] == '?' && RunEndsInStar(text, ours, steps)) {
            theirs++;
        } else if (has_more && text[ours] == subject[theirs]) {
            ours++;
            theirs++;
        } else if (after_star != NONE) {
            ours = after_star;
            theirs = absorbed_to = NextCharacter(subject, absorbed_to);
        } else {
            return false;
        }
    }
    return text.find_first_not_of('*', ours) == NONE;
}

std::string_view Glob::Prefix() const {
    return std::string_view(text).substr(0, literal ? NONE : text.find_first_of(WILDCARDS));
}

std::string_view Glob::Suffix() const {
    return std::string_view(text).substr(literal ? 0 : text.find_last_of(WILDCARDS) + 1);
}

std::string Glob::ToString() const {
    return literal && text.find_first_of("*?.\"") != NONE ? QuoteName(text) : text;
}

TablePattern TablePattern::Parse(std::string_view text) {
    if (const auto length = CountCharacters(text); length > MAX_CHARACTERS) {
        throw SqlError("a pattern can have at most {} characters, and this one has {}", MAX_CHARACTERS, length);
    }
    std::string_view rest = text;
    std::vector<Glob> parts{TakePart(rest, text)};
    while (!rest.empty()) {
        rest.remove_prefix(1);
        parts.push_back(TakePart(rest, text));
    }
    if (parts.size() == 1) {
        throw SqlError("the pattern {} has one part, and needs schema.table or lake.schema.table. Did you mean {}?",
                       QuoteString(text), QuoteString(fmt::format("*.{}", text)));
    }
    if (parts.size() > 3) {
        throw SqlError("the pattern {} has {} parts, and needs schema.table or lake.schema.table. Put a name that "
                       "holds a dot in double quotes",
                       QuoteString(text), parts.size());
    }
    if (parts.size() == 2) {
        return {Glob::WithWildcards("*"), parts[0], parts[1]};
    }
    return {parts[0], parts[1], parts[2]};
}

bool TablePattern::Covers(const TablePattern &other, uint64_t &steps) const {
    return table.Covers(other.table, steps) && schema.Covers(other.schema, steps) && lake.Covers(other.lake, steps);
}

std::string TablePattern::ToString() const {
    const std::string lake_part = lake.ToString();
    return fmt::format("{}{}.{}", lake_part == "*" ? "" : lake_part + ".", schema.ToString(), table.ToString());
}

} // namespace stoker
