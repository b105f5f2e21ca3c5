#include "analyzer/views/query_text.hpp"
#include "executor/views/control/refresh_choice.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace stoker {

TEST_CASE("In doubt a replacing view refreshes, and an appending one does not") {
    const auto doubt = GENERATE(Changes{.sources = Change::UNKNOWN}, Changes{.has_new_source = true},
                                Changes{.layout = true}, Changes{.text = true, .definitions = true},
                                Changes{.environment = true}, Changes{.own_rows = Change::UNKNOWN});
    const RefreshCause commit{.only_if_changed = true};
    CHECK(Choose({.has_run = true}, commit, doubt) == RefreshMethod::REPLACE);
    CHECK(Choose({.append = true, .has_run = true}, commit, doubt) == RefreshMethod::SKIP);
}

TEST_CASE("An unchanged view refreshes only if a request or a slot finds a reason") {
    CHECK(Choose({.has_run = true}, {}, {}) == RefreshMethod::SKIP);
    CHECK(Choose({.has_run = true}, {.force = true}, {}) != RefreshMethod::SKIP);
    CHECK(Choose({.has_run = true, .is_volatile = true}, {}, {}) == RefreshMethod::REPLACE);
    CHECK(Choose({.has_run = true, .is_volatile = true}, {.only_if_changed = true}, {}) == RefreshMethod::SKIP);
    CHECK(Choose({.append = true, .has_run = true}, {}, {}) == RefreshMethod::APPEND);
}

TEST_CASE("A table that cannot be emptied and filled is made anew") {
    const Changes modified{.sources = Change::MODIFIED};
    CHECK(Choose({.has_run = true, .columns_fit = false}, {}, modified) == RefreshMethod::REBUILD);
    CHECK(Choose({.has_run = true, .is_costly_to_empty = true}, {}, modified) == RefreshMethod::REBUILD);
    CHECK(Choose({.has_run = true}, {}, {.has_lost_files = true}) == RefreshMethod::REBUILD);
}

TEST_CASE("Spacing and comments are no change to a query") {
    const auto plain = NormalizedSql("SELECT a, 'x y' FROM t");
    CHECK(NormalizedSql("SELECT  a ,\r\n\t'x y' -- why\nFROM /* where */ t ") == plain);
    CHECK(NormalizedSql("SELECT a, 'x  y' FROM t") != plain);
    CHECK(NormalizedSql("SELECT a, 'X y' FROM t") != plain);
    CHECK(NormalizedSql("SELECT a b FROM t") != NormalizedSql("SELECT ab FROM t"));
    CHECK(NormalizedSql("FROM lake.t", {"lake"}) == NormalizedSql("FROM pond.t", {"pond"}));
    CHECK(NormalizedSql("FROM lake.t", {"lake"}) != NormalizedSql("FROM other.t", {"lake"}));
}

} // namespace stoker
