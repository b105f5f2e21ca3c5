#include "catalog/names/names_snapshot.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <map>
#include <random>
#include <tuple>
#include <vector>

namespace stoker {
namespace {

using Model = std::map<TableId, LakeName>;

//! From few letters, so that prefixes, twins and letters on both sides of the upper case are common.
//! The long one makes names that differ only beyond what a node keeps of them.
std::string RandomText(std::mt19937 &random, size_t longest) {
    static const std::vector<std::string> LETTERS{
        "a", "A", "b", "_", "É", std::string(1, '\0'), "\1", std::string(27, 'x')};
    std::string text;
    for (auto length = random() % (longest + 1); length > 0; length--) {
        text += LETTERS[random() % LETTERS.size()];
    }
    return text;
}

std::vector<LakeName> Scan(const NamesSnapshot &snapshot, const NameRange &range) {
    std::vector<LakeName> names;
    snapshot.Scan(range, [&](const LakeName &name) { names.push_back(name); });
    return names;
}

std::vector<LakeName> Scan(const Model &model, const NameRange &range) {
    std::map<std::tuple<std::string, std::string, TableId>, LakeName> sorted;
    for (const auto &[id, name] : model) {
        const auto schema = FoldCase(name.schema);
        const auto wanted = FoldCase(range.schema_prefix);
        if ((range.whole_schema ? schema == wanted : schema.starts_with(wanted)) &&
            FoldCase(name.name).starts_with(FoldCase(range.name_prefix))) {
            sorted[{schema, FoldCase(name.name), id}] = name;
        }
    }
    std::vector<LakeName> names;
    names.reserve(sorted.size());
    for (const auto &[key, name] : sorted) {
        names.push_back(name);
    }
    return names;
}

} // namespace

TEST_CASE("names and their old snapshots agree with std::map", "[names]") {
    const auto seed = GENERATE(1U, 2U);
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<std::pair<NamesSnapshot, Model>> versions(1);
    for (int commit = 0; commit < 30; commit++) {
        auto [snapshot, model] = versions.back();
        for (auto events = random() % 160; events > 0; events--) {
            const auto id = static_cast<TableId>(random() % 2000);
            if (random() % 3 == 0) {
                snapshot.Remove(id);
                model.erase(id);
            } else {
                model[id] = {id, RandomText(random, 2), RandomText(random, 4), random() % 5 == 0};
                snapshot.Put(model[id]);
            }
        }
        versions.emplace_back(snapshot, model);
    }

    for (const auto &[snapshot, model] : versions) {
        REQUIRE(snapshot.Size() == model.size());
        REQUIRE(Scan(snapshot, {}) == Scan(model, {}));
        for (int attempt = 0; attempt < 3; attempt++) {
            const auto schema = RandomText(random, 2);
            const auto name = RandomText(random, 2);
            const NameRange range{schema, random() % 2 == 0, name};
            REQUIRE(Scan(snapshot, range) == Scan(model, range));

            auto spellings = Scan(model, {schema, true, name});
            std::erase_if(spellings, [&](const LakeName &other) { return other.name.size() != name.size(); });
            if (spellings.size() > 1) {
                REQUIRE_THROWS_AS(snapshot.Find(schema, name), SqlError);
            } else {
                REQUIRE(snapshot.Find(schema, name) ==
                        (spellings.empty() ? nullptr : snapshot.FindById(spellings[0].id)));
            }
        }

        auto [other, patched] = versions[random() % versions.size()];
        Diff(other, snapshot, [&](const LakeName *old_name, const LakeName *new_name) {
            if (old_name) {
                REQUIRE(patched.extract(old_name->id).mapped() == *old_name);
            }
            if (new_name) {
                REQUIRE(patched.emplace(new_name->id, *new_name).second);
            }
        });
        REQUIRE(patched == model);
    }
}

TEST_CASE("names that differ only in case are ambiguous until one is dropped", "[names]") {
    NamesSnapshot names;
    names.Put({1, "main", "Foo"});
    names.Put({2, "main", "foo"});
    CHECK_THROWS_AS(names.Find("main", "FOO"), SqlError);
    names.Remove(2);
    CHECK(names.Find("MAIN", "foo")->name == "Foo");
}

} // namespace stoker
