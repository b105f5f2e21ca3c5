#include "parser/scanner.hpp"
#include "parser/script.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace stoker {
namespace {

using Texts = std::vector<std::string_view>;

Texts Split(std::string_view script) {
    Texts texts;
    for (const auto &statement : SplitScript(script)) {
        texts.push_back(statement.TextIn(script));
    }
    return texts;
}

std::string Unquote(std::string_view text) {
    return Scanner(text).Next().Unquoted();
}

TEST_CASE("A script is split at semicolons, without comments and empty statements", "[parser]") {
    CHECK(Split("").empty());
    CHECK(Split(" ;; -- nothing\n/* here */;").empty());
    CHECK(Split("/* a */ SELECT 1 /* b */ + 2 -- c\n;;SELECT 3") == Texts{"SELECT 1 /* b */ + 2", "SELECT 3"});
    CHECK(Split("\uFEFFSELECT 1;\r\n-- a\rSELECT 2;\r\n") == Texts{"SELECT 1", "SELECT 2"});
    CHECK(Split("SELECT $1; SELECT $a; SELECT a$b$; SELECT 'a\\'; SELECT 2").size() == 5);
}

TEST_CASE("A semicolon in quotes or a comment splits nothing", "[parser]") {
    const std::string quoted =
        GENERATE("';'", "'a'';'", R"(E'\';')", R"(e'\\\';')", "E'a' -- b\n '\\';'", R"(";")", R"("a"";")", "`;`",
                 "$$;$$", "$a$;$$;$b$;$a$", "$é$;$é$", "/* ; /* ; */ ; */ 1", "/*/ ; */ 1", "-- ;\n1");
    const auto first = "SELECT " + quoted;
    const auto script = first + "; USE @g";
    CHECK(Split(script) == Texts{first, "USE @g"});
    CHECK(HasStatementOfOurs(script));
}

TEST_CASE("Our statements are known by their first words", "[parser]") {
    const std::string text = GENERATE(
        "create execution pool p", "CREATE OR REPLACE MATERIALIZED VIEW", "DROP MATERIALIZED VIEW v", "USE@g",
        "EXPLAIN ALTER COMPUTE GROUP", "EXPLAIN ANALYZE WARM UP", "DROP VIRTUAL COMPUTE GROUP g", "SHOW CREATE ALL",
        "WARM/**/UP", "\uFEFFWARM\u00A0UP", "WAIT\u3000WARM UP JOB", "SYSTEM DROP CACHE", "SHOW LOOKUP INDEXES",
        "ALTER TABLE a.`b;`.c MODIFY REFRESH", "CREATE TABLE t (k INT, PRIMARY KEY (k) NOT ENFORCED)",
        "CREATE OR REPLACE TABLE `t` (k DECIMAL(9, 2) PRIMARY KEY NOT ENFORCED)");
    CAPTURE(text);
    CHECK(SplitScript(text).at(0).is_ours);
    CHECK(HasStatementOfOurs(text));
    CHECK(HasStatementOfOurs(";" + text));
    CHECK(HasStatementOfOurs("SELECT 1; " + text + "; SELECT 2;"));
}

TEST_CASE("Text that only resembles ours is DuckDB's", "[parser]") {
    const std::string text = GENERATE(
        "SELECT warm, pool, refresh FROM execution", "SELECT '; WARM UP COMPUTE GROUP g'", "SELECT $$; USE @g$$",
        "/* /* */ USE @g; */ SELECT 1", "-- USE @g\nSELECT 1", "SHOW warm", "SHOW execution; pools", "SHOW ALL TABLES",
        "\"WARM\" UP", "USE lake", "CREATE TABLE materialized (view INT)", "CREATE VIEW lookup AS SELECT 1",
        "CREATE VIRTUAL TABLE t", "DROP TABLE compute", "ALTER TABLE modify RENAME refresh TO query",
        "WITH x AS MATERIALIZED (SELECT 1) FROM x", "CREATE TABLE t (k INT PRIMARY KEY, b BOOL CHECK (NOT enforced))",
        "CREATE TABLE t (k INT PRIMARY KEY NOT NULL, b BOOL DEFAULT NOT enforced)", "EXPLAIN; warm", "WARM; UP",
        "CREATE TABLE t AS (SELECT 1 AS primary NOT enforced)", "SET GLOBAL stoker_compute_group = 'g'");
    CAPTURE(text);
    CHECK_FALSE(SplitScript(text).at(0).is_ours);
    CHECK_FALSE(HasStatementOfOurs(text));
    CHECK_FALSE(HasStatementOfOurs(text + "; " + text));
}

TEST_CASE("Strings and names lose their quotes and escapes", "[parser]") {
    CHECK(Unquote("'it''s \\n'") == "it's \\n");
    CHECK(Unquote("'a' -- b\n'c'") == "ac");
    CHECK(Unquote(R"(E'\t\x41\101\'\q''\xc3\xa9\u00e9')") == "\tAA'q'éé");
    CHECK(Unquote("$tag$a$$'b$tag$") == "a$$'b");
    CHECK(Unquote(R"("a""b")") == "a\"b");
    CHECK(Unquote("`a``b`") == "a`b");
    CHECK_THROWS_AS(Unquote(R"(E'\0')"), SqlError);
    CHECK_THROWS_AS(Unquote(R"(E'\xff')"), SqlError);
    CHECK_THROWS_AS(Unquote(R"(E'\ud800')"), SqlError);
}

TEST_CASE("Backquotes become double quotes, except in strings and comments", "[parser]") {
    CHECK(ReplaceBackquotes("`a\"b`.`c``d` '`e`' /* `f` */") == "\"a\"\"b\".\"c`d\" '`e`' /* `f` */");
    CHECK(ReplaceBackquotes("\"a\"`b`\"c\"") == "\"a\" \"b\" \"c\"");
}

} // namespace
} // namespace stoker
