#include "tests/engine/support/test_lake.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include <filesystem>
#include <future>
#include <thread>

namespace stoker::testing {

namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

constexpr const char *ENDLESS = "SELECT sum(hash(range)) AS total FROM range(1_000_000_000_000)";

std::string ValueOf(TestLake &lake, const std::string &sql) {
    return lake.engine->Query(sql).Value();
}

std::string Status(TestLake &lake, const std::string &column, const std::string &view = "v") {
    return ValueOf(lake, fmt::format("SELECT {} FROM system.view_refreshes WHERE view = '{}'", column, view));
}

//! For work that never ends, which WaitUntilIdle cannot wait for.
void AwaitTrue(TestLake &lake, const std::string &sql) {
    const auto deadline = std::chrono::steady_clock::now() + 90s;
    while (ValueOf(lake, sql) != "true") {
        INFO(sql);
        REQUIRE(std::chrono::steady_clock::now() < deadline);
        std::this_thread::sleep_for(5ms);
    }
}

void AwaitStatus(TestLake &lake, const std::string &view, const std::string &status) {
    AwaitTrue(lake, fmt::format("SELECT count(*) = 1 FROM system.view_refreshes WHERE view = '{}' AND status = '{}'",
                                view, status));
}

//! The pool `one` has one slot, which the view `v` takes and never gives back.
void StartEndlessRefresh(TestLake &lake) {
    lake.Run("CREATE OR REPLACE EXECUTION POOL one WITH MAX_CONCURRENCY = 1");
    lake.Run(fmt::format("CREATE MATERIALIZED VIEW v REFRESH WITH EXECUTION POOL one EMPTY AS {}", ENDLESS));
    lake.Run("CREATE MATERIALIZED VIEW second REFRESH WITH EXECUTION POOL one EMPTY AS SELECT 1");
    lake.engine->Query("SYSTEM REFRESH VIEW v");
    AwaitStatus(lake, "v", "Running");
}

size_t ThreadCount() {
    return static_cast<size_t>(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
}

} // namespace

TEST_CASE("dropping a view ends its endless refresh, and the queued one runs", "[views]") {
    TestLake lake;
    StartEndlessRefresh(lake);
    lake.engine->Query("SYSTEM REFRESH VIEW second");
    CHECK(Status(lake, "status", "second") == "Queued");
    lake.Run(GENERATE("DROP MATERIALIZED VIEW v", "DROP TABLE v", "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1"));
    CHECK(ValueOf(lake, "SELECT count(*) FROM second") == "1");
}

TEST_CASE("a running refresh shows its progress, and is not retried once cancelled", "[views]") {
    TestLake lake;
    lake.Run("CREATE TABLE t AS SELECT range AS k FROM range(500_000)");
    lake.Run("CREATE MATERIALIZED VIEW v EMPTY AS SELECT sum(hash(a.k + b.k)) FROM t a, t b");
    lake.engine->Query("SYSTEM REFRESH VIEW v");
    AwaitTrue(lake,
              "SELECT coalesce(progress > 0 AND progress < 1, false) FROM system.view_refreshes WHERE view = 'v'");
    lake.Run("SYSTEM CANCEL VIEW v");
    lake.Advance(1h);
    CHECK(Status(lake, "concat_ws(' ', status, exception, retry)") == "Scheduled cancelled 1");
    CHECK(ValueOf(lake, "SELECT list(outcome) FROM system.execution_history") == "[cancelled]");
}

TEST_CASE("PAUSE lets a refresh run, STOP ends it, and START runs it again", "[views]") {
    TestLake lake;
    StartEndlessRefresh(lake);
    lake.engine->Query("SYSTEM PAUSE VIEW v");
    CHECK(Status(lake, "status") == "Running");
    lake.Run("SYSTEM STOP VIEW v");
    CHECK(Status(lake, "concat_ws(' ', status, exception, retry)") == "Disabled 0");
    lake.engine->Query("SYSTEM START VIEW v");
    AwaitStatus(lake, "v", "Running");
}

TEST_CASE("a pool's timeout fails a refresh and undoes a CREATE", "[views]") {
    TestLake lake;
    lake.Run("CREATE EXECUTION POOL brief WITH MAX_CONCURRENCY = 1, TIMEOUT = 1 MINUTE");
    const auto create = fmt::format("CREATE MATERIALIZED VIEW v REFRESH WITH EXECUTION POOL brief {{}} AS {}", ENDLESS);
    auto connection = lake.engine->Connect();
    auto creating = std::async(std::launch::async, [&] { connection.Query(fmt::format(fmt::runtime(create), "")); });
    AwaitStatus(lake, "v", "Running");
    lake.Advance(1min);
    CHECK_THROWS_WITH(creating.get(), ContainsSubstring("was not created: it ran past the TIMEOUT"));

    lake.Run(fmt::format(fmt::runtime(create), "EMPTY"));
    lake.engine->Query("SYSTEM REFRESH VIEW v");
    AwaitStatus(lake, "v", "Running");
    lake.Advance(1min);
    CHECK_THAT(Status(lake, "exception"), ContainsSubstring("TIMEOUT"));
}

TEST_CASE("an interrupted statement leaves no work and changes nothing", "[views]") {
    TestLake lake;
    lake.Run(fmt::format("CREATE MATERIALIZED VIEW v EMPTY AS {}", ENDLESS));
    const auto before = ValueOf(lake, "SHOW CREATE MATERIALIZED VIEW v");
    const auto sql = GENERATE(std::string("REFRESH MATERIALIZED VIEW v"),
                              fmt::format("CREATE MATERIALIZED VIEW lake.w AS {}", ENDLESS),
                              fmt::format("CREATE OR REPLACE MATERIALIZED VIEW v AS {} LIMIT 1", ENDLESS));
    auto connection = lake.engine->Connect();
    auto statement = std::async(std::launch::async, [&] { connection.Query(sql); });
    AwaitTrue(lake, "SELECT count(*) = 1 FROM system.view_refreshes WHERE status = 'Running'");
    connection.Interrupt();
    CHECK_THROWS_WITH(statement.get(), ContainsSubstring("Interrupted"));
    lake.engine->WaitUntilIdle();
    CHECK(ValueOf(lake, "SELECT list(concat_ws(' ', view, status, exception)) FROM system.view_refreshes") ==
          "[v Scheduled]");
    CHECK(ValueOf(lake, "SHOW CREATE MATERIALIZED VIEW v") == before);
    CHECK(ValueOf(lake, "SELECT count(*) FROM system.lake_tables") == "0");
}

TEST_CASE("a wide view starts when the narrow ones that are running end", "[views]") {
    TestLake lake;
    for (const auto *name : {"a", "b", "c"}) {
        lake.Run(fmt::format("CREATE MATERIALIZED VIEW {} EMPTY AS {}", name, ENDLESS));
    }
    lake.Run("CREATE MATERIALIZED VIEW wide REFRESH WITH EXECUTION POOL default SLOTS 2 EMPTY AS SELECT 1");
    lake.engine->Query("SYSTEM REFRESH VIEW a; SYSTEM REFRESH VIEW b; SYSTEM REFRESH VIEW wide; SYSTEM REFRESH VIEW c");
    AwaitStatus(lake, "a", "Running");
    lake.engine->Query("SYSTEM CANCEL VIEW a");
    AwaitStatus(lake, "a", "Scheduled");
    CHECK(Status(lake, "status", "c") == "Queued");
    lake.engine->Query("SYSTEM CANCEL VIEW b; SYSTEM WAIT VIEW wide");
    CHECK(ValueOf(lake, "SELECT count(*) FROM wide") == "1");
    AwaitStatus(lake, "c", "Running");
}

TEST_CASE("a backlog of urgent views holds no thread and delays no other pool", "[views]") {
    TestLake lake;
    // In memory, where so many tables are quick to make.
    lake.engine.emplace(TestOptions());
    lake.Run("CREATE EXECUTION POOL one WITH MAX_CONCURRENCY = 1");
    lake.engine->Query("CREATE MATERIALIZED VIEW other REFRESH EVERY 1 HOUR EMPTY AS SELECT 1");
    for (int i = 0; i < 1000; i++) {
        lake.engine->Query(fmt::format(
            "CREATE MATERIALIZED VIEW u{} REFRESH EVERY 1 HOUR WITH EXECUTION POOL one PRIORITY 100 EMPTY AS SELECT 1",
            i));
    }
    StartEndlessRefresh(lake);
    const auto threads = ThreadCount();
    lake.engine->AdvanceClock(1h);
    AwaitTrue(lake, "SELECT queued = 1000 FROM system.execution_pools WHERE name = 'one'");
    lake.engine->Query("SYSTEM WAIT VIEW other");
    CHECK(ValueOf(lake, "SELECT count(*) FROM other") == "1");
    CHECK(ThreadCount() < threads + 10);
}

TEST_CASE("readers see the old rows or the new, and WAIT covers every commit", "[views]") {
    TestLake lake;
    const std::string database = GENERATE("test", "lake");
    lake.Run(fmt::format("USE {}; CREATE TABLE t AS SELECT 0 AS round", database));
    lake.Run("CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT round FROM t, range(5000)");
    lake.Run("CREATE MATERIALIZED VIEW child REFRESH ON COMMIT AS SELECT min(round) AS round FROM v");
    std::atomic<int> reads{0};
    std::atomic<int> mixed_reads{0};
    std::jthread reader([&, connection = lake.engine->Connect()](const std::stop_token &stop) mutable {
        const auto sql = fmt::format("SELECT count(*) = 5000 AND count(DISTINCT round) = 1 FROM {}.v", database);
        for (; !stop.stop_requested(); reads++) {
            mixed_reads += connection.Query(sql).Value() == "true" ? 0 : 1;
        }
    });
    for (int round = 1; round <= 15 || reads < 15; round++) {
        lake.engine->Query(fmt::format("UPDATE t SET round = -1; UPDATE t SET round = {}", round));
        lake.engine->Query("SYSTEM WAIT VIEW child");
        REQUIRE(ValueOf(lake, "FROM child") == std::to_string(round));
    }
    reader = {};
    CHECK(mixed_reads == 0);
}

TEST_CASE("small refreshes that run at once are each done once, whatever befalls the others", "[views]") {
    TestLake lake;
    lake.Run("ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 16; CREATE TABLE t AS SELECT 0 AS round");
    constexpr int VIEWS = 24;
    constexpr int ROUNDS = 6;
    for (int i = 0; i < VIEWS; i++) {
        // Each of the first few fails in one round.
        lake.Run(
            fmt::format("CREATE MATERIALIZED VIEW v{0} REFRESH EVERY 1 HOUR SETTINGS refresh_retries = 0 APPEND AS "
                        "SELECT if(round = {0} * 2 + 1, error('no luck'), round) AS round FROM t",
                        i));
    }
    for (int round = 1; round <= ROUNDS; round++) {
        lake.Run(fmt::format("UPDATE t SET round = {}", round));
        lake.Advance(1h);
    }
    lake.Restart();
    for (int i = 0; i < VIEWS; i++) {
        const auto expected = fmt::format("SELECT list(range) FROM range({}) WHERE range <> {}", ROUNDS + 1, i * 2 + 1);
        CHECK(ValueOf(lake, fmt::format("SELECT list(round ORDER BY round) FROM v{}", i)) == ValueOf(lake, expected));
    }
    CHECK(ValueOf(lake, "SELECT sum(refreshes) FROM system.view_refreshes") ==
          std::to_string(VIEWS * (ROUNDS + 1) - 3));
}

TEST_CASE("a small refresh that turns endless holds up no other", "[views]") {
    TestLake lake;
    lake.Run("ALTER EXECUTION POOL default SET MAX_CONCURRENCY = 16");
    for (int i = 0; i < 12; i++) {
        lake.Run(
            fmt::format("CREATE MATERIALIZED VIEW v{} REFRESH EVERY 1 HOUR APPEND AS SELECT 1::HUGEINT AS total", i));
    }
    lake.Run(fmt::format("ALTER MATERIALIZED VIEW v6 MODIFY QUERY {}", ENDLESS));
    lake.engine->AdvanceClock(1h);
    AwaitTrue(lake, "SELECT count(*) = 11 FROM system.view_refreshes WHERE refreshes = 2");
    AwaitStatus(lake, "v6", "Running");
    CHECK(Status(lake, "status", "v6") == "Running");
}

TEST_CASE("a clock that jumps back appends no slot twice, and stalls no replacing view", "[views]") {
    TestLake lake;
    lake.Run("CREATE MATERIALIZED VIEW log REFRESH EVERY 1 HOUR APPEND AS SELECT 1");
    lake.Run("CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR AS SELECT random()");
    lake.Run("CREATE MATERIALIZED VIEW rested REFRESH AFTER 1 HOUR APPEND AS SELECT 1");
    const auto refreshes = [&] {
        return ValueOf(lake, "SELECT list(refreshes ORDER BY view) FROM system.view_refreshes");
    };
    lake.Advance(24h);
    CHECK(refreshes() == "[2, 2, 2]");
    lake.engine->SetClock(START_TIME + 30min);
    lake.Advance(1min);
    lake.Advance(1h);
    CHECK(refreshes() == "[2, 3, 3]");
    lake.Restart();
    lake.engine->SetClock(START_TIME + 24h);
    lake.engine->WaitUntilIdle();
    CHECK(ValueOf(lake, "SELECT count(*) FROM log") == "2");
    lake.Advance(1h);
    CHECK(ValueOf(lake, "SELECT count(*) FROM log") == "3");
}

TEST_CASE("a refresh that runs out of memory keeps the old rows, and heals", "[views]") {
    TestLake lake;
    lake.Run("CREATE TABLE t AS SELECT 1 AS n; SET memory_limit = '64MB'; SET temp_directory = ''");
    lake.Run("CREATE MATERIALIZED VIEW v REFRESH ON COMMIT AS SELECT count(DISTINCT k) FROM t, range(3_000_000) r(k) "
             "WHERE k < n");
    lake.Run("UPDATE t SET n = 3_000_000");
    CHECK_THAT(Status(lake, "exception"), ContainsSubstring("Out of Memory"));
    CHECK(ValueOf(lake, "FROM v") == "1");
    lake.Run("SET memory_limit = '2GB'");
    lake.Advance(1s);
    CHECK(ValueOf(lake, "FROM v") == "3000000");
}

TEST_CASE("a lake that is detached during a refresh costs no retry", "[views]") {
    TestLake lake;
    lake.Run("CREATE TABLE lake.t AS SELECT 1 AS k");
    lake.Run("CREATE MATERIALIZED VIEW lake.v REFRESH ON COMMIT AS SELECT sum(k)::INTEGER FROM lake.t, range(300_000)");
    lake.engine->Query("INSERT INTO lake.t VALUES (2)");
    lake.Run("DETACH lake");
    lake.Advance(1h);
    CHECK(Status(lake, "concat_ws(' ', status, waiting_for)") == "WaitingForDatabase database lake is not attached");
    CHECK(Status(lake, "retry") == "0");
    lake.Run(fmt::format("ATTACH 'ducklake:{}' AS lake", lake.directory / "lake.ducklake"));
    CHECK(ValueOf(lake, "FROM lake.v") == "900000");
}

TEST_CASE("days of refreshes grow neither the file nor the memory", "[views]") {
    TestLake lake(std::map<std::string, std::string>{{"checkpoint_threshold", "1MB"}});
    lake.Run("CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR AS SELECT range, random() FROM range(10_000)");
    const auto peaks_over = [&](int hours) {
        std::pair<uintmax_t, int64_t> peaks;
        for (int hour = 0; hour < hours; hour++) {
            lake.Advance(1h);
            peaks.first = std::max(peaks.first, std::filesystem::file_size(lake.directory / "test.duckdb"));
            peaks.second = std::max<int64_t>(
                peaks.second, std::stoll(ValueOf(lake, "SELECT sum(memory_usage_bytes) FROM duckdb_memory()")));
        }
        return peaks;
    };
    const auto early = peaks_over(3 * 24);
    const auto late = peaks_over(9 * 24);
    CHECK(Status(lake, "refreshes") == std::to_string(1 + 12 * 24));
    CHECK(late.first < early.first * 3 / 2);
    CHECK(late.second < early.second * 3 / 2);
}

TEST_CASE("SHOW CREATE ALL recreates the same views, and can run twice", "[views]") {
    const auto *tables = "CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS k; CREATE TABLE lake.log (k INTEGER)";
    const auto script_of = [](TestLake &lake) {
        std::string script;
        for (const auto &row : lake.Run("SHOW CREATE ALL").rows) {
            script += *row.front() + "\n";
        }
        return script;
    };
    TestLake original;
    original.Run(tables);
    original.Run(R"(
        CREATE EXECUTION POOL "a pool" WITH MAX_CONCURRENCY = 2;
        USE test.s; SET TimeZone = 'Asia/Tokyo';
        CREATE MATERIALIZED VIEW "z's" (key BIGINT) REFRESH AFTER 1 MONTH 2 DAYS RANDOMIZE FOR 1 HOUR
            WITH EXECUTION POOL "a pool" SLOTS 2 PRIORITY 3 ORDER BY key DESC COMMENT 'a;b' AS FROM t -- a comment
        ;
        USE test.main; SET TimeZone = 'UTC';
        CREATE MATERIALIZED VIEW lake.a REFRESH ON COMMIT SETTINGS refresh_retries = 0 AS FROM s."z's";
        CREATE MATERIALIZED VIEW b REFRESH DEPENDS ON lake.a APPEND TO lake.log AS SELECT 1 AS k;
        SYSTEM STOP VIEW b)");
    const auto script = script_of(original);
    TestLake copy;
    copy.Run(tables);
    copy.Run(script);
    copy.Run(script);
    CHECK(script_of(copy) == script);
    CHECK(ValueOf(copy, "SELECT list(refreshes) FROM system.view_refreshes") == "[1, 1, 1]");
}

} // namespace stoker::testing
