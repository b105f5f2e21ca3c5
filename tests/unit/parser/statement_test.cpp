#include "parser/printer.hpp"
#include "parser/script.hpp"
#include "tests/unit/parser/parsing.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <filesystem>
#include <fstream>
#include <future>
#include <set>

namespace stoker::test {
namespace {

void CheckPrints(std::string_view typed, std::string_view printed) {
    CAPTURE(typed);
    const auto statement = ParseStatement(typed);
    CHECK(Print(statement) == printed);
    CHECK(ParseStatement(printed) == statement);
    CHECK(HasStatementOfOurs(typed));
}

TEST_CASE("Each statement prints as it was parsed", "[parser]") {
    const std::string text = GENERATE(
        "CREATE EXECUTION POOL p", "EXPLAIN CREATE OR REPLACE EXECUTION POOL p WITH a = 5, b = -1, c = 'it''s'",
        "CREATE EXECUTION POOL IF NOT EXISTS \"a b\" WITH a = 1", "ALTER EXECUTION POOL p SET a = 1",
        "DROP EXECUTION POOL IF EXISTS p", "SHOW EXECUTION POOLS", "CREATE MATERIALIZED VIEW v AS FROM t",
        "CREATE MATERIALIZED VIEW a.b.c (x, y DECIMAL(9, 2)[]) REFRESH EVERY 1 DAY OFFSET 2 HOUR RANDOMIZE FOR 1 "
        "MINUTE "
        "DEPENDS ON a.p, q WITH EXECUTION POOL p SLOTS 2 PRIORITY -1 SETTINGS r = 2 APPEND TO t ENGINE = Memory "
        "ORDER BY (x, f(y, 1) DESC) EMPTY COMMENT 'c' AS SELECT 1, 2",
        "CREATE MATERIALIZED VIEW v REFRESH POPULATE AS FROM t", "ALTER MATERIALIZED VIEW v REFRESH ON COMMIT",
        "ALTER MATERIALIZED VIEW v REFRESH AFTER 1 YEAR 1 SECOND", "ALTER MATERIALIZED VIEW v MODIFY QUERY FROM t",
        "ALTER MATERIALIZED VIEW s.v RENAME TO w", "DROP MATERIALIZED VIEW IF EXISTS v CASCADE",
        "REFRESH MATERIALIZED VIEW v FORCE", "SYSTEM REFRESH VIEW v", "SYSTEM WAIT VIEW v", "SYSTEM STOP VIEWS",
        "SYSTEM PAUSE VIEWS", "SYSTEM START VIEW v", "SYSTEM CANCEL VIEW v", "SHOW MATERIALIZED VIEWS",
        "COMMENT ON MATERIALIZED VIEW v IS 'it''s'", "COMMENT ON MATERIALIZED VIEW v IS NULL",
        "DROP MATERIALIZED VIEW a, s.b", "ALTER MATERIALIZED VIEW IF EXISTS v RENAME TO w",
        "CREATE TABLE t (a INT COMMENT 'x', PRIMARY KEY (a) NOT ENFORCED) COMMENT 'y' PARTITIONED BY (a)",
        "CREATE TABLE t (a INT) COMMENT 'y'", "SHOW CREATE MATERIALIZED VIEW v", "SHOW CREATE ALL",
        "CREATE COMPUTE GROUP g WITH CACHE_SIZE = '1 gb'", "ALTER COMPUTE GROUP g SET CACHE_SIZE = 1",
        "DROP COMPUTE GROUP g", "SHOW COMPUTE GROUPS", "USE @g",
        "CREATE VIRTUAL COMPUTE GROUP g WITH ACTIVE = 'a', STANDBY = 'b'", "ALTER VIRTUAL COMPUTE GROUP g SWITCH",
        "DROP VIRTUAL COMPUTE GROUP IF EXISTS g", "SYSTEM DROP CACHE", "SYSTEM DROP CACHE FOR TABLE a.t",
        "WARM UP IF NOT EXISTS COMPUTE GROUP a WITH COMPUTE GROUP b FORCE ON TABLES (INCLUDE 'a.*', EXCLUDE '*.b') "
        "PROPERTIES (k = 'v')",
        "WARM UP COMPUTE GROUP a WITH TABLE t PARTITION (x = 1, y = NULL, z = 'NULL') AND TABLE s.u",
        "WARM UP SELECT a, extract(year FROM b) FROM s.t AS x WHERE a > 1", "SHOW WARM UP JOB",
        "SHOW WARM UP JOB WHERE id = 1", "CANCEL WARM UP JOB WHERE id = 2", "WAIT WARM UP JOB",
        "CREATE LOOKUP INDEX IF NOT EXISTS ON t (a, b) WITH (\"lookup.cache\" = 'FULL')", "SHOW LOOKUP INDEXES",
        "DROP LOOKUP INDEX IF EXISTS ON t", "SYSTEM WAIT LOOKUP INDEX ON t",
        "CREATE LOOKUP INDEX IF NOT EXISTS by_a ON t (a)", "DROP LOOKUP INDEX \"on\" ON t",
        "SYSTEM WAIT LOOKUP INDEX by_a ON t",
        "CREATE TABLE t (a INT, b INT[] DEFAULT [1, 2], PRIMARY KEY (a) NOT ENFORCED) SORTED BY (a) WITH (x = 1)");
    CheckPrints(text, text);
}

TEST_CASE("Other spellings give the same statement", "[parser]") {
    CheckPrints("use /* a */ @`a``b`; -- c", "USE @\"a`b\"");
    CheckPrints("alter execution pool default set (a = 1 hour 30 minutes, b = interval '2' day, c = 1_000, d = 10GB)",
                "ALTER EXECUTION POOL \"default\" SET a = '1 hour 30 minutes', b = '2 day', c = 1000, d = '10 GB'");
    CheckPrints("ALTER TABLE main.to MODIFY REFRESH APPEND EVERY INTERVAL 90 MINUTES OFFSET '120s'",
                "ALTER MATERIALIZED VIEW main.\"to\" REFRESH EVERY 1 HOUR 30 MINUTE OFFSET 2 MINUTE APPEND");
    CheckPrints(R"(WARM UP CLUSTER a WITH TABLE t PARTITION (d = DATE '2026-01-31') PROPERTIES ("k" = "v") FORCE)",
                "WARM UP COMPUTE GROUP a WITH TABLE t PARTITION (d = '2026-01-31') FORCE PROPERTIES (k = 'v')");
    CheckPrints(
        "CREATE TABLE `t` (`k` INT PRIMARY KEY NOT ENFORCED NOT NULL, v TEXT,) WITH (lookup.cache = auto)",
        "CREATE TABLE t (\"k\" INT NOT NULL, v TEXT, PRIMARY KEY (k) NOT ENFORCED) WITH (\"lookup.cache\" = 'auto')");
}

TEST_CASE("A view's clauses come in any order, as ClickHouse's users type them", "[parser]") {
    CheckPrints(
        "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY k POPULATE REFRESH WITH EXECUTION POOL p AS FROM t",
        "CREATE MATERIALIZED VIEW v REFRESH WITH EXECUTION POOL p ENGINE = MergeTree ORDER BY (k) POPULATE AS FROM t");
    CheckPrints("CREATE MATERIALIZED VIEW v REFRESH AFTER 1 h TO t (`n` UInt64) APPEND DEFINER = default "
                "SQL SECURITY DEFINER AS SELECT `n` FROM u -- last",
                "CREATE MATERIALIZED VIEW v (n UInt64) REFRESH AFTER 1 HOUR APPEND TO t AS SELECT \"n\" FROM u");
    CheckPrints("CREATE MATERIALIZED VIEW v ENGINE = MergeTree() ORDER BY tuple() AS FROM t COMMENT 'c'",
                "CREATE MATERIALIZED VIEW v ENGINE = MergeTree COMMENT 'c' AS FROM t");
    CheckPrints("CREATE MATERIALIZED VIEW v ORDER BY -a.b::INT % 2 DESC NULLS LAST, comment COMMENT 'c' AS FROM t",
                "CREATE MATERIALIZED VIEW v ORDER BY (-a.b::INT % 2 DESC NULLS LAST, comment) COMMENT 'c' AS FROM t");
}

TEST_CASE("A keyed table gives DuckDB a plain CREATE TABLE", "[parser]") {
    const auto table = ParseAs<ast::LookupStatement, ast::CreateKeyedTable>(
        "CREATE TABLE IF NOT EXISTS l.`d` (a INT, CONSTRAINT c PRIMARY KEY (a, b) NOT ENFORCED, "
        "b TIMESTAMP WITH TIME ZONE) PARTITIONED BY (a) WITH ('bucket' = '20')");
    CHECK(table.PlainSql() ==
          "CREATE TABLE IF NOT EXISTS l.d (a INT, b TIMESTAMP WITH TIME ZONE); ALTER TABLE l.d SET PARTITIONED BY (a)");
    CHECK(table.index.key == std::vector<ast::Name>{{"a"}, {"b"}});
}

TEST_CASE("Positions are byte offsets into the statement", "[parser]") {
    const std::string text = "/* é */ CREATE MATERIALIZED VIEW \"é\" . v AS SELECT `é` ; ";
    const auto view = ParseAs<ast::ViewStatement, ast::CreateView>(text);
    const auto at = [&](SourceSpan span) { return text.substr(span.begin, span.end - span.begin); };
    CHECK(at(view.name.span) == "\"é\" . v");
    CHECK(at(view.query.span) == "SELECT `é`");
}

TEST_CASE("Keywords are usable as names, except a few that DuckDB reserves too", "[parser]") {
    const std::set<std::string> reserved = {"AS", "CONSTRAINT", "FROM", "ON", "PRIMARY", "TO", "WHERE", "WITH"};
    for (const auto &keyword : Keywords()) {
        const auto text = fmt::format("CREATE MATERIALIZED VIEW {0} ({0}) REFRESH DEPENDS ON {0}.{0} WITH EXECUTION "
                                      "POOL {0} SETTINGS {0} = {0} TO {0} ORDER BY {0} AS FROM t",
                                      keyword);
        CAPTURE(text);
        if (reserved.contains(keyword)) {
            CHECK_THROWS_AS(ParseStatement(text), SqlError);
            continue;
        }
        const auto statement = ParseStatement(text);
        CHECK(ParseStatement(Print(statement)) == statement);
        CHECK(ParseAs<ast::PoolStatement, ast::DropPool>("DROP EXECUTION POOL " + keyword).name.text == keyword);
    }
}

TEST_CASE("Every statement of ours in the golden files prints and parses back the same", "[parser]") {
    size_t count = 0;
    for (const auto &file : std::filesystem::recursive_directory_iterator("sql-tests")) {
        if (file.path().extension() != ".sql") {
            continue;
        }
        std::ifstream stream(file.path());
        const std::string script(std::istreambuf_iterator<char>(stream), {});
        for (const auto &piece : SplitScript(script)) {
            if (const auto text = piece.TextIn(script); piece.is_ours && ErrorOf(text) == "no error") {
                CAPTURE(text);
                const auto statement = ParseStatement(text);
                REQUIRE(ParseStatement(Print(statement)) == statement);
                count++;
            }
        }
    }
    CHECK(count > 0);
}

TEST_CASE("Threads parse at once", "[parser]") {
    std::vector<std::future<std::string>> results(4);
    for (auto &result : results) {
        result = std::async(std::launch::async, [] {
            return Print(ParseStatement("warm up cluster a force")) + ErrorOf("SYSTEM STOP VEIWS");
        });
    }
    for (auto &result : results) {
        CHECK(result.get() == R"(WARM UP COMPUTE GROUP a FORCEsyntax error at "VEIWS". Did you mean "VIEWS"? [VEIWS])");
    }
}

} // namespace
} // namespace stoker::test
