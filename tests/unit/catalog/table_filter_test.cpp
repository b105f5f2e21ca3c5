#include "catalog/warmup/table_filter.hpp"
#include "common/sql_error.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <random>

namespace stoker {
namespace {

using Texts = std::vector<std::string>;
//! Lake, schema and table.
using Parts = std::array<std::string, 3>;

TableFilter Canonical(const Texts &includes, const Texts &excludes = {}) {
    const auto parse = [](const Texts &texts) {
        std::vector<TablePattern> patterns;
        std::ranges::transform(texts, std::back_inserter(patterns), TablePattern::Parse);
        return patterns;
    };
    return TableFilter::Canonical(parse(includes), parse(excludes));
}

//! The model: exponential, and plainly right. It takes names of one-byte characters.
bool MatchesSlowly(std::string_view pattern, std::string_view name, bool has_wildcards) {
    if (pattern.empty()) {
        return name.empty();
    }
    if (has_wildcards && pattern.front() == '*') {
        return MatchesSlowly(pattern.substr(1), name, true) ||
               (!name.empty() && MatchesSlowly(pattern, name.substr(1), true));
    }
    return !name.empty() &&
           ((has_wildcards && pattern.front() == '?') || std::tolower(pattern.front()) == std::tolower(name.front())) &&
           MatchesSlowly(pattern.substr(1), name.substr(1), has_wildcards);
}

bool AnyMatchesSlowly(const std::vector<Parts> &rules, const Parts &name) {
    return std::ranges::any_of(rules, [&](const Parts &rule) {
        return std::ranges::equal(rule, name, [](std::string_view pattern, std::string_view part) {
            const bool quoted = pattern.starts_with('"');
            return MatchesSlowly(quoted ? pattern.substr(1, pattern.size() - 2) : pattern, part, !quoted);
        });
    });
}

//! The alphabets are small, so that rules often cover each other and names often match.
class Dice {
public:
    explicit Dice(uint32_t seed) : random(seed) {}

    std::vector<Parts> Rules(size_t least) {
        std::vector<Parts> rules(least + (random() % 5));
        std::ranges::generate(rules,
                              [&] { return Parts{random() % 4 == 0 ? Pattern(2) : "*", Pattern(2), Pattern(4)}; });
        return rules;
    }

    Parts Name() { return {Word("aB", 2), Word("Ab", 2), Word("aAbb*", 4)}; }

    Texts Shuffled(const std::vector<Parts> &rules) {
        Texts texts;
        for (const auto &[lake, schema, table] : rules) {
            texts.push_back(fmt::format("{}{}.{}", lake == "*" && random() % 2 == 0 ? "" : lake + ".", schema, table));
        }
        std::ranges::shuffle(texts, random);
        return texts;
    }

private:
    std::string Word(std::string_view alphabet, size_t longest) {
        std::string word(1 + (random() % longest), ' ');
        std::ranges::generate(word, [&] { return alphabet[random() % alphabet.size()]; });
        return word;
    }

    std::string Pattern(size_t longest) {
        const std::string word = Word("aB**?", longest);
        return random() % 8 == 0 ? fmt::format("\"{}\"", word) : word;
    }

    std::mt19937 random;
};

TEST_CASE("The canonical form matches what the rules match, is idempotent and ignores order", "[filter]") {
    const uint32_t seed = GENERATE(range(0U, 4U));
    Dice dice(seed);
    size_t matches = 0;
    size_t dropped_rules = 0;
    for (int round = 0; round < 150; round++) {
        const auto includes = dice.Rules(1);
        const auto excludes = dice.Rules(0);
        const TableFilter filter = Canonical(dice.Shuffled(includes), dice.Shuffled(excludes));
        CAPTURE(seed, includes, excludes, filter.ToString());
        REQUIRE(Canonical(dice.Shuffled(includes), dice.Shuffled(excludes)) == filter);
        const auto printed = nlohmann::json::parse(filter.ToString());
        REQUIRE(Canonical(printed.at("include"), printed.value("exclude", Texts())) == filter);
        REQUIRE(nlohmann::json(filter).get<TableFilter>() == filter);
        dropped_rules += includes.size() + excludes.size() - filter.Includes().size() - filter.Excludes().size();
        for (int probe = 0; probe < 100; probe++) {
            const Parts name = dice.Name();
            const bool expected = AnyMatchesSlowly(includes, name) && !AnyMatchesSlowly(excludes, name);
            if (filter.Matches(name[0], name[1], name[2]) != expected) {
                FAIL(fmt::format("{}.{}.{} should give {}", name[0], name[1], name[2], expected));
            }
            matches += expected ? 1 : 0;
        }
    }
    CHECK(matches > 1000);
    CHECK(dropped_rules > 50);
}

TEST_CASE("The canonical form is lower-cased, sorted and free of covered rules", "[filter]") {
    CHECK(Canonical({"Shop.**", "*.HR.a*?"}).ToString() == R"({"include":["hr.a?*","shop.*"]})");
    CHECK(Canonical({"s.*", "s.orders", "lake.s.o*", "t.old_x"}, {"*.old_*", "s.old_a?"}).ToString() ==
          R"({"include":["s.*"],"exclude":["*.old_*"]})");
    CHECK(Canonical({"s.?*", "s.*a"}).ToString() == R"({"include":["s.?*"]})");
    CHECK(Canonical({R"("s"."A*")", R"(s."x""y")"}).ToString() == R"({"include":["s.\"a*\"","s.\"x\"\"y\""]})");
}

TEST_CASE("A wildcard stays within one part, and counts characters as DuckDB does", "[filter]") {
    CHECK_FALSE(Canonical({"a*.t"}).Matches("a", "b", "t"));
    CHECK(Canonical({"s.a?b"}).Matches("lake", "s", "a.b"));
    CHECK(Canonical({"s.caf?"}).Matches("lake", "S", "café"));
    CHECK_FALSE(Canonical({"s.caf??"}).Matches("lake", "s", "café"));
    CHECK_FALSE(Canonical({"s.café"}).Matches("lake", "s", "CAFÉ"));
}

TEST_CASE("Patterns at the limits are handled, and longer ones refused", "[filter]") {
    std::string stars = "s.";
    while (stars.size() < TablePattern::MAX_CHARACTERS - 2) {
        stars += "*a";
    }
    // Backtracking into every star would never end.
    CHECK_FALSE(Canonical({stars + "*b"}).Matches("lake", "s", std::string(2000, 'a')));
    CHECK_THROWS_AS(TablePattern::Parse(stars + "*bc"), SqlError);

    Texts many;
    for (size_t index = 0; index < TableFilter::MAX_RULES; index++) {
        many.push_back(fmt::format("s.t{}_*", index));
    }
    const TableFilter filter = Canonical(many);
    CHECK(filter.Includes().size() == TableFilter::MAX_RULES);
    CHECK(filter.Matches("lake", "s", "t9999_x"));
    CHECK_FALSE(filter.Matches("lake", "s", "t10000_x"));
}

} // namespace
} // namespace stoker
