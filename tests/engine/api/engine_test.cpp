#include "tests/engine/support/test_lake.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include <future>

namespace stoker::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

TEST_CASE("The engine gives results as text") {
    Engine engine(TestOptions());
    const auto result = engine.Query("SELECT 1 AS n, NULL AS nothing, 'NULL' AS word, [1.5] AS list");
    CHECK(result.columns == std::vector<std::string>{"n", "nothing", "word", "list"});
    CHECK(result.rows == std::vector<Result::Row>{{"1", std::nullopt, "NULL", "[1.5]"}});
    CHECK_THROWS_AS(result.Value(), Error);
    CHECK_THROWS_AS(engine.Query("SELECT NULL").Value(), Error);

    const auto written = engine.Query("CREATE TABLE t (n INT); INSERT INTO t FROM range(5000)");
    CHECK(written.columns.empty());
    CHECK(written.changed_rows == 5000);
    CHECK(engine.Query("SELECT 1; FROM t").rows.size() == 5000);
    CHECK(engine.Query("-- nothing").columns.empty());
    CHECK(engine.Query("SET TimeZone = 'Asia/Tokyo'; SELECT TIMESTAMPTZ '2026-01-01 00:00:00Z'").Value() ==
          "2026-01-01 09:00:00+09");
}

TEST_CASE("The engine stops at the first failure and stays usable") {
    Engine engine(TestOptions());
    CHECK_THROWS_AS(engine.Query("CREATE TABLE a (n INT); FROM missing; CREATE TABLE b (n INT)"), Error);
    CHECK(engine.Query("SHOW TABLES").Value() == "a");
    CHECK_THROWS_WITH(engine.Query("CREATE EXECUTION POOL p WITH MAX_CONCURENCY = 1"),
                      ContainsSubstring("Did you mean") && ContainsSubstring("^"));
    CHECK(engine.Query("SELECT count(*) FROM system.execution_pools WHERE name = 'p'").Value() == "0");
}

TEST_CASE("The engine applies DuckDB's settings, extensions' and ours, and then the lock") {
    auto options = TestOptions();
    options.settings.insert({{"threads", "3"}, {"lock_configuration", "true"}, {"stoker_max_background_tasks", "5"}});
    Engine engine(options);
    CHECK(engine.Query("SELECT current_setting('threads')").Value() == "3");
    CHECK(engine.Connect().Query("SELECT current_setting('stoker_max_background_tasks')").Value() == "5");
    CHECK_THROWS_WITH(engine.Query("SET threads = 1"), ContainsSubstring("locked"));

    CHECK_THROWS_AS(Engine({.settings = {{"threads", "many"}}}), Error);
    CHECK_THROWS_WITH(Engine({.settings = {{"stoker_rol", "worker"}}}), ContainsSubstring("stoker_role"));
}

TEST_CASE("The engine finds the lake extensions, and keeps signature checks on") {
    Engine engine(TestOptions());
    engine.Query("LOAD httpfs; LOAD ducklake; LOAD stoker");
    CHECK(engine.Query("SELECT current_setting('allow_unsigned_extensions')").Value() == "false");

    const TemporaryDirectory empty;
    auto options = TestOptions();
    options.extension_directory = empty.Path();
    CHECK_THROWS_WITH(Engine(options).Query("LOAD ducklake"), ContainsSubstring(empty.Path().string()));
}

TEST_CASE("Two engines cannot write one file") {
    const TemporaryDirectory directory;
    const auto options = TestOptions(directory / "one.duckdb");
    std::optional<Engine> first(options);
    CHECK_THROWS_WITH(Engine(options), ContainsSubstring("already attached"));
    first.reset();
    CHECK_NOTHROW(Engine(options));
}

TEST_CASE("A connection outlives its engine") {
    auto connection = Engine(TestOptions()).Connect();
    connection.Query("CREATE MATERIALIZED VIEW answer AS SELECT 42; REFRESH MATERIALIZED VIEW answer FORCE");
    CHECK(connection.Query("FROM answer").Value() == "42");
}

TEST_CASE("Another thread can interrupt a statement") {
    auto connection = Engine(TestOptions()).Connect();
    auto endless = std::async([&] { return connection.Query("SELECT sum(hash(range)) FROM range(1e17::BIGINT)"); });
    do {
        connection.Interrupt();
    } while (endless.wait_for(10ms) != std::future_status::ready);
    CHECK_THROWS_WITH(endless.get(), ContainsSubstring("Interrupted"));
    CHECK(connection.Query("SELECT 1").Value() == "1");
}

TEST_CASE("A manual clock decides when work is due") {
    TestLake test;
    test.Run("CREATE MATERIALIZED VIEW ticks REFRESH EVERY 1 HOUR APPEND AS SELECT random() AS r");
    test.Advance(59min);
    CHECK(test.Run("SELECT count(*) FROM ticks").Value() == "1");
    test.Advance(1min);
    CHECK(test.Run("SELECT count(*) FROM ticks").Value() == "2");
    CHECK(test.engine->Now() == START_TIME + 1h);
    CHECK_THROWS_AS(test.engine->AdvanceClock(-1s), Error);
    CHECK_THROWS_AS(Engine().AdvanceClock(1s), Error);
}

TEST_CASE("Closing and reopening 200 times in the midst of background work neither hangs nor crashes") {
    constexpr int ROUNDS = 200;
    const TemporaryDirectory directory;
    auto options = TestOptions(directory / "busy.duckdb");
    options.manual_clock.reset();
    Engine(options).Query(R"(
        CREATE TABLE rounds (n INT);
        CREATE MATERIALIZED VIEW seen REFRESH ON COMMIT AS SELECT count(*) FROM rounds;
        CREATE MATERIALIZED VIEW endless EMPTY AS SELECT max(hash(range)) FROM range(1e17::BIGINT))");
    for (int round = 0; round < ROUNDS; round++) {
        Engine engine(options);
        engine.Query(fmt::format("SYSTEM REFRESH VIEW endless; INSERT INTO rounds VALUES ({})", round));
        if (round % 4 == 0) {
            REQUIRE(engine.Query("SYSTEM WAIT VIEW seen; FROM seen").Value() == std::to_string(round + 1));
        }
    }
    CHECK(Engine(options).Query("SYSTEM WAIT VIEW seen; FROM seen").Value() == std::to_string(ROUNDS));
}

} // namespace
} // namespace stoker::testing
