#include "common/backoff.hpp"
#include "common/invariant.hpp"
#include "common/log.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <thread>

namespace stoker {
namespace {

using namespace std::chrono_literals;

struct KeptLog {
    std::vector<std::string> messages;
    LogSink sink{[this](const LogEntry &entry) { messages.emplace_back(entry.message); }};
};

TEST_CASE("A backoff doubles up to its longest pause") {
    const Backoff backoff{1s, 5s};
    CHECK(backoff.After(0) == 0s);
    CHECK(backoff.After(1) == 1s);
    CHECK(backoff.After(3) == 4s);
    CHECK(backoff.After(4) == 5s);
    CHECK(Backoff{1s, Duration::max()}.After(INT64_MAX) == Duration::max());
    const auto jittered = backoff.JitteredAfter(3);
    CHECK((jittered >= 2s && jittered <= 4s));
}

TEST_CASE("A broken invariant is logged and thrown") {
    const KeptLog log;
    const int answer = 41;
    CHECK_THROWS_AS([&] { STOKER_CHECK(answer == 42); }(), BrokenInvariant);
    REQUIRE(log.messages.size() == 1);
    CHECK_THAT(log.messages[0], Catch::Matchers::ContainsSubstring("answer == 42 does not hold (plumbing_test.cpp"));
}

TEST_CASE("A thread that has chosen a sink logs to no other") {
    const KeptLog first;
    const KeptLog second;
    std::thread([&] {
        LogFailure("both");
        second.sink.AdoptThisThread();
        LogFailure("second");
    }).join();
    CHECK(first.messages == std::vector<std::string>{"both"});
    CHECK(second.messages == std::vector<std::string>{"both", "second"});
}

} // namespace
} // namespace stoker
