#include "parser/other_dialects.hpp"
#include "parser/outline.hpp"
#include "parser/script.hpp"
#include "tests/unit/parser/parsing.hpp"

#include <catch2/catch_test_macros.hpp>

namespace stoker::test {
namespace {

std::string NearMiss(std::string_view text) {
    return ErrorOf(text, [](std::string_view statement) {
        if (const auto error = DiagnoseNearMiss(statement)) {
            throw SqlError(*error);
        }
    });
}

TEST_CASE("A syntax error names the first token that cannot be, and what could", "[parser]") {
    CHECK(ErrorOf("DROP EXECUTION POOL") == "syntax error at the end: expected IF or a name []");
    CHECK(ErrorOf("DROP EXECUTION POOL IF EXIST p") == R"(syntax error at "EXIST". Did you mean "EXISTS"? [EXIST])");
    CHECK(ErrorOf("USE @g h") == R"(syntax error at "h": expected the end [h])");
    CHECK(ErrorOf("ALTER EXECUTION POOL p SET a = 1 b = 2") == R"(syntax error at "b": expected "," before it [b])");
    CHECK(ErrorOf("WARM UP CLUSTER a ON TABLES (INCLUDE a.b)") ==
          R"(syntax error at "a": expected a pattern in single quotes [a])");
    CHECK(ErrorOf("CREATE MATERIALIZED VIEW v AS") == "syntax error at the end: expected a query []");
    CHECK(ErrorOf("EVERY HOUR", ParseSchedule) == R"(syntax error at "HOUR": expected a span such as 1 HOUR [HOUR])");
    CHECK(ErrorOf("", ParseSchedule) == "syntax error at the end: expected AFTER or EVERY []");
}

TEST_CASE("Each statement of ours that a hint gives can be parsed", "[parser]") {
    size_t parsed = 0;
    for (const auto &hint : DialectHints()) {
        if (HasStatementOfOurs(hint.statement)) {
            CHECK(ErrorOf(hint.statement) == "no error");
            parsed++;
        }
    }
    CHECK(parsed > DialectHints().size() / 2);
}

TEST_CASE("Text that no statement can hold is refused", "[parser]") {
    CHECK(ErrorOf("USE @`g") == "this quoted name is never closed [`g]");
    CHECK(ErrorOf("USE @g /* /* */") == "this comment is never closed [/* /* */]");
    CHECK(ErrorOf("USE @\"\"") == "a name cannot be empty [\"\"]");
    CHECK(ErrorOf("USE @g; USE @h") == "nothing can follow the \";\" here [USE]");
    CHECK(ErrorOf("USE @g\xff") == "byte 7 of this statement is zero or is not valid UTF-8 []");
    CHECK(ErrorOf(std::string_view("USE @'\0'", 8)) == "byte 7 of this statement is zero or is not valid UTF-8 []");
    CHECK(ErrorOf("CREATE MATERIALIZED VIEW v AS FROM t) UNION (FROM u") == "this bracket closes nothing [)]");
    CHECK(ErrorOf("CREATE MATERIALIZED VIEW v AS SELECT [f(1)") == "this bracket is never closed [[]");
}

TEST_CASE("A slip in a statement's first words gets a suggestion", "[parser]") {
    CHECK(NearMiss("WRAM UP CLUSTER a") == R"(syntax error at "WRAM". Did you mean "WARM"? [WRAM])");
    CHECK(NearMiss("warmup cluster a") == R"(syntax error at "warmup". Did you mean "WARM UP"? [warmup])");
    CHECK(NearMiss("CREATE EXECUTON POOL p").ends_with(R"("EXECUTION"? [EXECUTON])"));
    CHECK(NearMiss("CRAETE MATERIALISED VIEW v AS FROM t").ends_with(R"("CREATE"? [CRAETE])"));
    CHECK(NearMiss("SHOW EXECUTION POOL").ends_with(R"("POOLS"? [POOL])"));
    CHECK(NearMiss("EXPLAIN ALTER TABLE a.b.c MODIFY REFRSH EVERY 1 DAY").ends_with(R"("REFRESH"? [REFRSH])"));
}

TEST_CASE("Any other mistake keeps DuckDB's error", "[parser]") {
    for (const auto *text : {"", "SELEC 1", "CRAETE TABLE t (a INT)", "CREATE TABEL t (a INT)", "DROP VEIW v", "WRAM",
                             "SHWO TABLES", "SYSTEM FLUSH LOGS", "USE 'a", "\xff", "ALTER TABLE t MODIFY a INT"}) {
        CAPTURE(text);
        CHECK(NearMiss(text) == "no error");
    }
}

TEST_CASE("A query may fill the statement's 16 MiB, and nest as deep as it likes", "[parser][limits]") {
    const std::string head = "CREATE MATERIALIZED VIEW v AS ";
    auto query = "SELECT " + Repeat("(", 1000) + "1" + Repeat(")", 1000) + ", '";
    query += std::string(MAX_STATEMENT_BYTES - head.size() - query.size() - 1, 'a') + "'";
    CHECK((ParseAs<ast::ViewStatement, ast::CreateView>(head + query).query.text == query));
    CHECK(ErrorOf(head + " " + query) == "this statement has 16777217 bytes, and the limit is 16 MiB []");

    const auto many_tokens = "SELECT 1" + Repeat(",1", Outline::MAX_TOKENS);
    CHECK(
        (ParseAs<ast::ViewStatement, ast::CreateView>(head + many_tokens + " COMMENT 'c'").query.text == many_tokens));
}

TEST_CASE("Outside a query, tokens and nesting are limited", "[parser][limits]") {
    const auto rules = [](size_t count) {
        return "WARM UP CLUSTER a ON TABLES (" + Repeat("INCLUDE 'a.b', ", count - 1) + "INCLUDE 'a.b')";
    };
    CHECK(ParseAs<ast::WarmUpStatement, ast::CreateWarmUpJob>(rules(10'000)).rules.size() == 10'000);
    CHECK(ErrorOf(rules(40'000)).starts_with("a statement can have at most 100000 tokens outside its query"));

    const auto nested = [](size_t depth) {
        return "CREATE MATERIALIZED VIEW v ORDER BY " + Repeat("(", depth) + "1" + Repeat(")", depth) + " AS FROM t";
    };
    CHECK(ErrorOf(nested(Outline::MAX_DEPTH)) == "no error");
    CHECK(ErrorOf(nested(100'000)) == "brackets can nest at most 64 deep outside a query [(]");
}

TEST_CASE("Splitting sets no limit on DuckDB's statements", "[parser][limits]") {
    const auto script = "SELECT " + Repeat("/*", 100'000) + Repeat("*/", 100'000) + "'" +
                        std::string(MAX_STATEMENT_BYTES, ';') + "'; USE @g";
    const auto statements = SplitScript(script);
    REQUIRE(statements.size() == 2);
    CHECK(statements[1].is_ours);
}

} // namespace
} // namespace stoker::test
