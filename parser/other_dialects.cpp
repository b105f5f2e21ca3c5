#include "parser/other_dialects.hpp"

#include "common/sql_text.hpp"
#include "parser/scanner.hpp"

#include <array>

namespace stoker {
namespace {

constexpr std::string_view WITH_LAG = "CREATE MATERIALIZED VIEW name REFRESH TARGET_LAG 1 MINUTE AS query";
constexpr std::string_view ON_COMMIT = "CREATE MATERIALIZED VIEW name REFRESH ON COMMIT AS query";
constexpr std::string_view SCHEDULED = "CREATE MATERIALIZED VIEW name REFRESH EVERY 1 HOUR AS query";
constexpr std::string_view EMPTY = "CREATE MATERIALIZED VIEW name REFRESH MANUAL EMPTY AS query";
constexpr std::string_view SHOW_VIEWS = "SHOW MATERIALIZED VIEWS";

//! Where two phrases begin alike, the longer comes first.
constexpr auto HINTS = std::to_array<DialectHint>({
    // Snowflake
    {"ALTER DYNAMIC TABLE", "a dynamic table is a materialized view here",
     "ALTER MATERIALIZED VIEW name REFRESH TARGET_LAG 1 MINUTE", true},
    {"DROP DYNAMIC TABLE", "a dynamic table is a materialized view here", "DROP MATERIALIZED VIEW name", true},
    {"SHOW DYNAMIC TABLES", "a dynamic table is a materialized view here", SHOW_VIEWS, true},
    {"DYNAMIC TABLE", "a dynamic table is a materialized view here, and its warehouse is an execution pool", WITH_LAG,
     true},
    // Doris and StarRocks
    {"BUILD DEFERRED", "a view that is built later is EMPTY here", EMPTY},
    {"BUILD", "a view is built at once unless it is EMPTY, so leave BUILD out", ON_COMMIT},
    {"REFRESH DEFERRED", "a view that is built later is EMPTY here", EMPTY},
    {"REFRESH IMMEDIATE", "a view is built at once unless it is EMPTY, so leave IMMEDIATE out", ON_COMMIT},
    {"REFRESH ASYNC EVERY", "every refresh runs in the background, so leave ASYNC out", SCHEDULED},
    {"REFRESH ASYNC", "a view that follows its sources is ON COMMIT here", ON_COMMIT},
    {"REFRESH COMPLETE", "a complete refresh is FULL here",
     "CREATE MATERIALIZED VIEW name REFRESH FULL EVERY 1 HOUR AS query"},
    {"ON SCHEDULE", "a schedule follows REFRESH directly", SCHEDULED},
    {"ON MANUAL", "MANUAL follows REFRESH directly", "CREATE MATERIALIZED VIEW name REFRESH MANUAL AS query"},
    {"DISTRIBUTED BY",
     "a view has no buckets. Leave DISTRIBUTED BY out, and lay its rows out with PARTITION BY or ORDER BY",
     "CREATE MATERIALIZED VIEW name REFRESH ON COMMIT PARTITION BY day ORDER BY id AS query"},
    // ClickHouse
    {"TTL", "a view holds exactly its query's rows, so put the age in the query and refresh it on a schedule",
     "CREATE MATERIALIZED VIEW name REFRESH EVERY 1 HOUR AS FROM events WHERE time > now() - INTERVAL 30 DAY"},
    {"ON CLUSTER",
     "leave ON CLUSTER out. Processes share every definition once they name the same attached database as their store",
     "SET GLOBAL stoker_store = 'name'", true},
    // Flink
    {"ALTER MATERIALIZED TABLE", "a materialized table is a materialized view here",
     "ALTER MATERIALIZED VIEW name REFRESH TARGET_LAG 1 MINUTE"},
    {"DROP MATERIALIZED TABLE", "a materialized table is a materialized view here", "DROP MATERIALIZED VIEW name"},
    {"SHOW MATERIALIZED TABLES", "a materialized table is a materialized view here", SHOW_VIEWS, true},
    {"MATERIALIZED TABLE", "a materialized table is a materialized view here, and its FRESHNESS is TARGET_LAG",
     WITH_LAG},
    {"'connector' = 'datagen'",
     "there is no datagen connector. A view makes rows, as in examples/lookup/enrich_orders.sql",
     "CREATE VIEW name AS SELECT (random() * 1000)::INTEGER AS id, proctime() AS proc_time FROM range(48000)"},
    {"'connector' = 'print'",
     "there is no print connector. Run the query itself, or keep its rows as examples/lookup/enrich_orders.sql does",
     "CREATE TABLE name AS query"},
    {"'connector' =", "a table takes no connector. Leave it out, and name the lake that holds the table",
     "CREATE TABLE lake.name (id BIGINT, PRIMARY KEY (id) NOT ENFORCED)"},
    // PostgreSQL
    {"WITH NO DATA", "a refresh cannot empty a view. Drop it, and create it again",
     "CREATE MATERIALIZED VIEW name AS query WITH NO DATA"},
});

//! Enough for `DROP VIEW IF EXISTS a.b.c ON CLUSTER`.
constexpr size_t FIRST_WORDS = 12;

//! Where the phrase ends, if it is what `scanner` reads next.
std::optional<size_t> EndOfPhrase(Scanner scanner, std::string_view phrase) {
    size_t end = 0;
    Scanner words(phrase);
    for (auto word = words.Next(); word.kind != TokenKind::END; word = words.Next()) {
        const auto token = scanner.Next();
        if (!EqualsIgnoringCase(token.text, word.text)) {
            return std::nullopt;
        }
        end = token.End();
    }
    return end;
}

template <class Accept>
std::optional<SqlError> HintAt(const Scanner &scanner, Accept accepts) {
    for (const auto &hint : HINTS) {
        if (const auto end = EndOfPhrase(scanner, hint.phrase); end && accepts(hint, *end)) {
            return SqlError(SourceSpan{scanner.Peek().offset, *end}, "{}. Write: {}", hint.reason, hint.statement);
        }
    }
    return std::nullopt;
}

} // namespace

std::span<const DialectHint> DialectHints() {
    return HINTS;
}

std::optional<SqlError> AdviseOnOtherDialect(std::string_view statement, size_t offset) {
    // No phrase of a statement of ours begins more than two tokens before the one that goes wrong.
    std::array<Scanner, 3> starts{Scanner(statement), Scanner(statement), Scanner(statement)};
    while (starts[2].Peek().offset < offset && starts[2].Peek().kind != TokenKind::END) {
        starts = {starts[1], starts[2], starts[2]};
        starts[2].Next();
    }
    for (const auto &start : starts) {
        if (auto advice = HintAt(start, [&](const DialectHint &, size_t end) { return end > offset; })) {
            return advice;
        }
    }
    return std::nullopt;
}

std::optional<SqlError> AdviseOnOtherStatement(std::string_view statement) {
    Scanner scanner(statement);
    const bool defines = scanner.Peek().IsAnyOf({"CREATE", "ALTER", "DROP", "SHOW"});
    for (size_t count = 0; defines && count < FIRST_WORDS; count++) {
        if (auto advice = HintAt(scanner, [](const DialectHint &hint, size_t) { return hint.is_in_first_words; })) {
            return advice;
        }
        if (scanner.Next().IsAnyOf({"AS", "INDEX"})) {
            break;
        }
    }
    return std::nullopt;
}

} // namespace stoker
