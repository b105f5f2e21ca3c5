#include "catalog/pools/pool_assignment.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include <algorithm>
#include <random>

namespace stoker {

namespace {

std::vector<PoolNeed> Needs(int count) {
    std::vector<PoolNeed> needs(count);
    for (int number = 0; number < count; number++) {
        needs[number].pool = "p" + std::to_string(number);
    }
    return needs;
}

int64_t LoadOf(const PoolHolders &holders, const std::string &worker) {
    return std::ranges::count(holders, worker, &PoolHolders::value_type::second);
}

} // namespace

TEST_CASE("A new worker takes its share of the pools, and the others stay where they are") {
    const auto needs = Needs(6);
    const auto before = AssignPools(needs, {{"a", {}}, {"b", {}}}, {});
    const auto after = AssignPools(needs, {{"a", {}}, {"b", {}}, {"c", {}}}, before);
    CHECK(LoadOf(before, "a") == 3);
    CHECK(LoadOf(after, "a") == 2);
    CHECK(LoadOf(after, "c") == 2);
    for (const auto &[pool, worker] : after) {
        CHECK((worker == "c" || worker == before.at(pool)));
    }
}

TEST_CASE("A pool that names a group goes only to a worker in it") {
    const std::vector<PoolNeed> needs{{"one", "etl"}, {"two", "etl"}, {"three", "absent"}};
    const auto holders = AssignPools(needs, {{"a", {"default"}}, {"b", {"etl"}}}, {{"one", "a"}});
    CHECK(holders == PoolHolders{{"one", "b"}, {"two", "b"}});
}

TEST_CASE("An assignment is stable, whoever held the pools before") {
    const auto seed = GENERATE(range(1, 101));
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](const char *prefix, unsigned count) { return prefix + std::to_string(random() % count); };
    auto needs = Needs(12);
    PoolHolders earlier;
    for (auto &need : needs) {
        need.group = random() % 3 == 0 ? std::optional(pick("g", 3)) : std::nullopt;
        earlier[need.pool] = pick("w", 6);
    }
    Workers workers;
    for (int count = 0; count < 4; count++) {
        workers[pick("w", 6)].insert(pick("g", 3));
    }

    const auto holders = AssignPools(needs, workers, earlier);
    CHECK(AssignPools(needs, workers, holders) == holders);
    for (const auto &need : needs) {
        const bool can_be_held =
            std::ranges::any_of(workers, [&](const auto &worker) { return need.IsMetBy(worker.second); });
        REQUIRE(holders.contains(need.pool) == can_be_held);
        CHECK((!can_be_held || need.IsMetBy(workers.at(holders.at(need.pool)))));
    }
}

} // namespace stoker
