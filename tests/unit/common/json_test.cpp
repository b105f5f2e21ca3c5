#include "common/json.hpp"
#include "common/time.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <map>

namespace stoker {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

std::string ToJsonText(const auto &value) {
    return DumpJson(ToJson(value));
}

template <class Value>
Value FromJsonText(std::string_view text) {
    return FromJson<Value>(Json::parse(text));
}

enum class Colour { RED, DARK_BLUE };
BOOST_DESCRIBE_ENUM(Colour, RED, DARK_BLUE)

struct Part {
    bool operator==(const Part &) const = default;

    int count = 7;
    Colour colour = Colour::RED;
    std::optional<TimePoint> seen;
    UnknownFields unknown;
};
BOOST_DESCRIBE_STRUCT(Part, (), (count, colour, seen, unknown))

struct Whole {
    std::string name;
    std::chrono::milliseconds pause{5};
    std::vector<Part> parts;
    std::map<std::string, std::optional<Duration>> by_name;
    std::map<int64_t, std::set<std::string>> by_number;
    std::shared_ptr<const Whole> previous;
};

void MapJson(JsonFields &fields, Whole &whole) {
    fields.Required("name", whole.name);
    fields("pause_ms", whole.pause);
    fields("parts", whole.parts);
    fields("by_name", whole.by_name);
    fields("by_number", whole.by_number);
    fields("previous", whole.previous);
}

TEST_CASE("JSON holds every kind of field, and reads back the same") {
    const Whole whole{"w",
                      20ms,
                      {{1, Colour::DARK_BLUE, TimePoint(3s)}, {}},
                      {{"a", 2ms}, {"b", std::nullopt}},
                      {{4, {"x", "y"}}},
                      std::make_shared<const Whole>(Whole{"old"})};
    const auto text = ToJsonText(whole);
    CHECK(text == R"({"by_name":{"a":2000,"b":null},"by_number":[[4,["x","y"]]],"name":"w",)"
                  R"("parts":[{"colour":"DARK_BLUE","count":1,"seen":3000000},{"colour":"RED","count":7}],)"
                  R"("pause_ms":20,"previous":{"by_name":{},"by_number":[],"name":"old","parts":[],"pause_ms":5}})");
    CHECK(ToJsonText(FromJsonText<Whole>(text)) == text);
    CHECK(FromJsonText<Whole>(text).parts == whole.parts);
}

TEST_CASE("A missing JSON field keeps its default, unless it is required") {
    CHECK(FromJsonText<Part>(R"({"count":null})") == Part{});
    CHECK_THROWS_WITH(FromJsonText<Whole>("{}"), ContainsSubstring("\"name\" is missing"));
    CHECK_THROWS_WITH(FromJsonText<Part>(R"({"count":1e30})"), ContainsSubstring("expected an integer"));
    CHECK_THROWS_WITH(FromJsonText<Part>("[]"), "expected an object, and found array");
    CHECK_THROWS_WITH(FromJsonText<Whole>(R"({"name":"w","parts":1})"), "expected an array, and found 1");
}

TEST_CASE("Unknown JSON fields survive a round trip") {
    auto part = FromJsonText<Part>(R"({"count":1,"seen":2,"later":{"a":[1]}})");
    part.count = 2;
    part.seen.reset();
    CHECK(ToJsonText(part) == R"({"colour":"RED","count":2,"later":{"a":[1]}})");
}

TEST_CASE("A JSON enum is read by name or by number") {
    CHECK(FromJson<Colour>("dark_blue") == Colour::DARK_BLUE);
    CHECK(FromJson<Colour>(1) == Colour::DARK_BLUE);
    CHECK_THROWS_WITH(FromJson<Colour>("GREEN"), ContainsSubstring("GREEN"));
    CHECK_THROWS(FromJson<Colour>(2));
}

TEST_CASE("Bytes that are not UTF-8 are replaced") {
    CHECK(FromJsonText<Whole>(ToJsonText(Whole{"a\xff"})).name == "a\uFFFD");
    CHECK(ValidUtf8("é\xff\"") == "é\uFFFD\"");
}

} // namespace
} // namespace stoker
