#include "executor/storage/budget.hpp"
#include "tests/engine/support/test_lake.hpp"

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include <fstream>

namespace stoker::testing {
namespace {

constexpr int TABLES = 5;
constexpr int FILES = 30;
constexpr uint64_t MAPPINGS = 24;

uint64_t MappedLookupFiles(const TestLake &lake) {
    std::ifstream maps("/proc/self/maps");
    uint64_t count = 0;
    for (std::string line; std::getline(maps, line);) {
        const auto directory = line.find(lake.directory.Path().native());
        count += directory != std::string::npos && line.find("/lookup/", directory) != std::string::npos ? 1 : 0;
    }
    return count;
}

TEST_CASE("lookup indexes on more files than the process may map share its budget, and still answer") {
    auto &budget = ProcessBudget::Get();
    const auto the_rest = budget.mappings.TryTake(budget.mappings.Limit() - budget.mappings.Used() - MAPPINGS);
    REQUIRE(the_rest);
    TestLake lake;
    const auto descriptors = budget.descriptors.Used();
    for (int table = 0; table < TABLES; table++) {
        lake.Run(fmt::format("CREATE TABLE lake.t{0} (k BIGINT, part BIGINT); "
                             "ALTER TABLE lake.t{0} SET PARTITIONED BY (part); "
                             "INSERT INTO lake.t{0} SELECT range, range % {1} FROM range({1} * 10); "
                             "CREATE LOOKUP INDEX ON lake.t{0} (k) WITH ('lookup.cache' = 'FULL'); "
                             "SYSTEM WAIT LOOKUP INDEX ON lake.t{0}",
                             table, FILES));
        CHECK(MappedLookupFiles(lake) <= MAPPINGS);
    }
    for (int table = 0; table < TABLES; table++) {
        const auto sum = lake.Run(fmt::format(
            "SELECT sum(part) FROM range(1000) p(k) JOIN lake.t{} FOR SYSTEM_TIME AS OF now() AS d USING (k)", table));
        CHECK(sum.Value() == std::to_string(10 * FILES * (FILES - 1) / 2));
        CHECK(lake.Run(fmt::format("SELECT part FROM lake.t{} WHERE k = 37", table)).Value() == "7");
        CHECK(MappedLookupFiles(lake) <= MAPPINGS);
    }
    CHECK(MappedLookupFiles(lake) > MAPPINGS / 2);
    CHECK(budget.descriptors.Used() == descriptors);
    const auto served = lake.Run(fmt::format("SELECT count(*) FROM system.lookup_indexes "
                                             "WHERE error IS NULL AND data_files = {0} AND hits >= {0} * 10",
                                             FILES));
    CHECK(served.Value() == std::to_string(TABLES));
}

} // namespace
} // namespace stoker::testing
