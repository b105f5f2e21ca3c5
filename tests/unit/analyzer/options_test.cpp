#include "analyzer/options.hpp"
#include "common/units.hpp"
#include "parser/quantity.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <random>

namespace stoker {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("A span keeps months apart from fixed time", "[options]") {
    CHECK(ParseSpan("1 HOUR 30 MINUTES") == ast::TimeSpan{0, 90min});
    CHECK(ParseSpan(" 1h30m 500ms ") == ast::TimeSpan{0, 90min + 500ms});
    CHECK(ParseSpan("2 weeks 1 Year 1 quarter 0 days") == ast::TimeSpan{15, 336h});
    for (const auto *text : {"", "5", "hour", "-1 hour", "1.5 hours", "1 hour, 2 minutes", "1 h 1 hour", "1001 years",
                             "999 years 13 months", "99999999999999999999 us", "1 fortnight"}) {
        CAPTURE(text);
        CHECK_THROWS_AS(ParseSpan(text), SqlError);
    }
    CHECK_THROWS_WITH(ParseSpan("1 huor"), ContainsSubstring("Did you mean \"hour\"?"));
    CHECK_THROWS_WITH(ParseSpan("1000 ms", {}, FinestUnit::SECOND), ContainsSubstring("whole seconds"));
}

TEST_CASE("A size has DuckDB's units", "[options]") {
    CHECK(ParseSize("123") == 123);
    CHECK(ParseSize("40 gb") == 40'000'000'000);
    CHECK(ParseSize("512MiB") == 512U << 20U);
    CHECK(ParseSize("1.25 KiB") == 1280);
    CHECK(ParseSize("0.1 megabytes") == 100'000);
    for (const auto *text : {"", "gb", "-1", "1.5", "1 gb 2", "1 parsec", "8192 PiB", "99999999999999999999"}) {
        CAPTURE(text);
        CHECK_THROWS_AS(ParseSize(text), SqlError);
    }
}

TEST_CASE("Printed spans and sizes read back exactly", "[options]") {
    std::mt19937_64 random(1);
    for (int round = 0; round < 1000; round++) {
        const uint64_t size_bytes = (random() % 2000) << (random() % 50);
        REQUIRE(ParseSize(FormatSize(size_bytes)) == size_bytes);
        const ast::TimeSpan span{static_cast<int64_t>(random() % 30), Duration(random() >> (10 + random() % 54))};
        REQUIRE(ParseSpan(FormatSpan(span.months, span.fixed)) == span);
    }
}

TEST_CASE("Options are found in any case, and have types and ranges", "[options]") {
    const std::vector<ast::Option> typed = {{{"SLOTS"}, {"-2"}},   {{"fast"}, {"TRUE"}},     {{"wait"}, {"90 s"}},
                                            {{"rate"}, {"1MB/s"}}, {{"mode"}, {"Periodic"}}, {{"age"}, {"1 month"}}};
    const Options options(typed, {"slots", "fast", "wait", "rate", "mode", "age", "absent"});
    CHECK(options.Integer("slots", -2, 2) == -2);
    CHECK(options.Boolean("fast") == true);
    CHECK(options.Span("wait", 1s, 90s) == 90s);
    CHECK(options.SizePerSecond("rate", 1) == 1'000'000);
    CHECK(options.Choice("mode", {"once", "periodic"}) == "periodic");
    CHECK_FALSE(options.Size("absent", 1));

    CHECK_THROWS_WITH(options.Integer("slots", 0, 9), "slots must be a whole number from 0 to 9");
    CHECK_THROWS_WITH(options.Integer("wait", 0, 99), "wait must be a whole number from 0 to 99");
    CHECK_THROWS_WITH(options.Boolean("mode"), "mode must be true or false");
    CHECK_THROWS_WITH(options.Span("wait", 1s, 1min), "wait must be from 1 SECOND to 1 MINUTE");
    CHECK_THROWS_WITH(options.Span("age", 1s, 9999h), ContainsSubstring("fixed length"));
    CHECK_THROWS_WITH(options.SizePerSecond("rate", 1, 1024), "rate can be at most 1 KiB");
    CHECK_THROWS_WITH(options.Choice("mode", {"a", "b"}), "mode cannot be \"Periodic\". Use one of: a, b");
}

TEST_CASE("An unknown or repeated option is refused", "[options]") {
    const std::vector<ast::Option> typed = {{{"timeuot"}, {"1"}}, {{"TIMEUOT"}, {"2"}}};
    CHECK_THROWS_WITH(Options(typed, {"timeout"}), "unknown option \"timeuot\". Did you mean \"timeout\"?");
    CHECK_THROWS_WITH(Options(typed, {"timeuot"}, "setting"), "the setting \"TIMEUOT\" is given twice. Remove one");
}

} // namespace
} // namespace stoker
