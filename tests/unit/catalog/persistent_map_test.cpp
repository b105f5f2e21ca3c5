#include "common/persistent_map.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

namespace stoker {
namespace {

using Map = PersistentMap<int, int>;
using Model = std::map<int, int>;
using Difference = std::tuple<int, std::optional<int>, std::optional<int>>;

std::optional<int> Optional(const int *value) {
    return value ? std::optional(*value) : std::nullopt;
}

std::optional<int> Find(const Model &model, int key) {
    return model.contains(key) ? std::optional(model.at(key)) : std::nullopt;
}

std::vector<Difference> Differences(const Map &before, const Map &after) {
    std::vector<Difference> differences;
    Diff(before, after, [&](int key, const int *old_value, const int *new_value) {
        differences.emplace_back(key, Optional(old_value), Optional(new_value));
    });
    return differences;
}

std::vector<Difference> Differences(const Model &before, const Model &after) {
    auto both = before;
    both.insert(after.begin(), after.end());
    std::vector<Difference> differences;
    for (const auto &[key, value] : both) {
        if (Find(before, key) != Find(after, key)) {
            differences.emplace_back(key, Find(before, key), Find(after, key));
        }
    }
    return differences;
}

//! Counts how often keys are compared.
struct CountedKey {
    int value;
    size_t *comparisons;
    bool operator<(const CountedKey &other) const {
        ++*comparisons;
        return value < other.value;
    }
};

} // namespace

TEST_CASE("a persistent map and its old versions agree with std::map", "[persistent_map]") {
    const auto seed = GENERATE(1U, 2U);
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<std::pair<Map, Model>> versions;
    Map map;
    Model model;
    // Grows to three levels, then shrinks to nothing.
    for (int step = 0; step < 4000 || !model.empty(); step++) {
        const auto key = static_cast<int>(random() % 3000);
        const auto next = model.lower_bound(key);
        const auto found = map.LowerBound(key);
        REQUIRE((next == model.end() ? found == map.end() : *found == *next));
        REQUIRE(Optional(map.Find(key)) == Find(model, key));
        if (random() % 10 < (step < 4000 ? 8U : 1U)) {
            model[key] = static_cast<int>(random() % 3);
            map.Set(key, model[key]);
        } else {
            const auto erased = next == model.end() || step < 4000 ? key : next->first;
            model.erase(erased);
            map.Erase(erased);
        }
        REQUIRE(map.size() == model.size());
        if (random() % 400 == 0) {
            versions.emplace_back(map, model);
        }
    }
    REQUIRE(map.empty());
    versions.emplace_back(map, model);
    for (const auto &[version, expected] : versions) {
        REQUIRE(std::ranges::equal(version, expected));
        const auto &[other, other_expected] = versions[random() % versions.size()];
        REQUIRE(Differences(version, other) == Differences(expected, other_expected));
        REQUIRE((version == other) == (expected == other_expected));
    }
}

TEST_CASE("a diff skips what two maps share", "[persistent_map]") {
    size_t comparisons = 0;
    PersistentMap<CountedKey, int> before;
    for (int key = 0; key < 5000; key++) {
        before.Set({key, &comparisons}, key);
    }
    auto after = before;
    after.Erase({16, &comparisons});
    after.Set({4000, &comparisons}, -1);
    comparisons = 0;
    std::vector<int> changed;
    Diff(before, after, [&](const CountedKey &key, const int *, const int *) { changed.push_back(key.value); });
    CHECK(changed == std::vector{16, 4000});
    CHECK(comparisons <= 4);
    CHECK(before.Find({17, &comparisons}) == after.Find({17, &comparisons}));
}

TEST_CASE("a map can erase by a key that it owns", "[persistent_map]") {
    PersistentMap<std::string, int> map;
    for (int number = 0; number < 100; number++) {
        map.Set(std::string(40, 'k') + std::to_string(number), number);
    }
    while (!map.empty()) {
        map.Erase(map.begin()->first);
    }
    CHECK(map.begin() == map.end());
}

TEST_CASE("threads change their own copies of one map", "[persistent_map]") {
    Map shared;
    for (int key = 0; key < 500; key++) {
        shared.Set(key, 0);
    }
    std::vector<Map> copies(3, shared);
    shared = {};
    {
        std::vector<std::jthread> threads;
        threads.reserve(copies.size());
        for (int index = 0; index < 3; index++) {
            threads.emplace_back([&copies, index] {
                for (int key = 0; key < 500; key++) {
                    copies[index].Set(key, index);
                }
            });
        }
    }
    for (int index = 0; index < 3; index++) {
        CHECK(std::ranges::all_of(copies[index], [&](const auto &pair) { return pair.second == index; }));
    }
}

} // namespace stoker
