#include "common/covering_ranges.hpp"
#include "executor/views/control/method_choice.hpp"

#include <catch2/catch_test_macros.hpp>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr int64_t ROWS = 10'000'000;
constexpr ChangeSize SMALL{ROWS, 1000, 100'000};

RefreshCosts AfterFullRefreshOf(Duration time) {
    RefreshCosts costs;
    costs.NoteFull({{ROWS}, time}, false);
    return costs;
}

TEST_CASE("method choice: small sources are trivial unless their query is slow") {
    CHECK(RefreshCosts().IsTrivial(1000));
    CHECK_FALSE(RefreshCosts().IsTrivial(ROWS));
    CHECK_FALSE(AfterFullRefreshOf(10s).IsTrivial(1000));
}

TEST_CASE("method choice: a large or scattered change is refreshed in full") {
    CHECK_FALSE(AfterFullRefreshOf(1s).WhyFullIsCheaper(SMALL));
    CHECK(AfterFullRefreshOf(1s).WhyFullIsCheaper({ROWS, ROWS / 2}));
    CHECK(AfterFullRefreshOf(1s).WhyFullIsCheaper({ROWS, 1000, ROWS}));
    CHECK_FALSE(AfterFullRefreshOf(1min).WhyFullIsCheaper({ROWS, 1000, ROWS}));
}

TEST_CASE("method choice: it gives up after two losses, but not on smaller changes, and not for good") {
    auto costs = AfterFullRefreshOf(1s);
    costs.NoteIncremental({SMALL, 2s});
    CHECK_FALSE(costs.WhyFullIsCheaper(SMALL));
    costs.NoteFailure(SMALL);
    CHECK(costs.WhyFullIsCheaper(SMALL));
    CHECK_FALSE(costs.WhyFullIsCheaper({ROWS, 10, 10}));
    for (int i = 0; i < 64; i++) {
        costs.NoteFull({SMALL, 1s}, false);
    }
    CHECK_FALSE(costs.WhyFullIsCheaper(SMALL));
}

TEST_CASE("covering ranges leave out the widest gaps") {
    const std::vector<Interval> points = {{1, 2}, {10, 10}, {500, 501}, {505, 505}, {9000, 9000}};
    CHECK(CoveringRanges(points, 3, 0) == std::vector<Interval>{{1, 10}, {500, 505}, {9000, 9000}});
    CHECK(CoveringRanges(points, 8, 1000) == std::vector<Interval>{{1, 505}, {9000, 9000}});
    CHECK(CoveringRanges({{INT64_MIN, INT64_MIN}, {INT64_MAX, INT64_MAX}}, 2, 1000).size() == 2);
}

} // namespace
} // namespace stoker
