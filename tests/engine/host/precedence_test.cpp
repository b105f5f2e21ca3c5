#include "executor/host/precedence.hpp"
#include "executor/host/waiting.hpp"

#include <catch2/catch_test_macros.hpp>

#include <future>
#include <latch>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr Precedence::Timing NEVER_INSISTS{.first_grace = 1h, .patience = 1h};

void GoOn() {}

ClaimTerms Checkpoint(const void *session = nullptr) {
    return {.databases = {"DB"}, .session = session, .reason = "a checkpoint"};
}

void AwaitStop(const std::stop_token &token) {
    std::latch stopped(1);
    const std::stop_callback on_stop(token, [&] { stopped.count_down(); });
    stopped.wait();
}

//! Whether a claim would have to wait.
bool Waits(Precedence &precedence, const ClaimTerms &terms) {
    try {
        const auto claim = precedence.Stake(terms, [] { throw std::runtime_error("it waits"); });
        return false;
    } catch (const std::runtime_error &) {
        return true;
    }
}

TEST_CASE("Precedence: displaced work runs again after the claim, and its error is no failure") {
    const auto precedence = std::make_shared<Precedence>(NEVER_INSISTS);
    std::latch started(1);
    std::atomic<int> tries = 0;
    auto work = std::async(std::launch::async, [&] {
        precedence->RunGivingWay({.reads = {"db"}}, {}, [&](const std::stop_token &token) {
            if (++tries == 1) {
                started.count_down();
                AwaitStop(token);
                throw std::runtime_error("interrupted");
            }
        });
    });
    started.wait();
    {
        const int session = 0;
        const auto claim = precedence->Stake(Checkpoint(&session), GoOn);
        while (!precedence->HeldAgainstWork(&session)) {
            std::this_thread::yield();
        }
        CHECK(tries == 1);
    }
    work.get();
    CHECK(tries == 2);
}

TEST_CASE("Precedence: work's own error is not tried again") {
    const auto precedence = std::make_shared<Precedence>();
    const auto fail = [](const std::stop_token &) { throw std::logic_error("its own"); };
    CHECK_THROWS_AS(precedence->RunGivingWay({.writes = {"db"}}, {}, fail), std::logic_error);
}

TEST_CASE("Precedence: a claim stops only the work that is in its way") {
    const auto precedence = std::make_shared<Precedence>(NEVER_INSISTS);
    const auto elsewhere = precedence->Enter({.writes = {"other"}}, {});
    const auto reader = precedence->Enter({.reads = {"db"}}, {});
    CHECK_FALSE(Waits(*precedence, {.databases = {"db"}, .readers = Readers::ALLOWED}));
    CHECK_FALSE(reader.WasDisplaced());
    CHECK(Waits(*precedence, Checkpoint()));
    CHECK(reader.Token().stop_requested());
    CHECK_FALSE(elsewhere.WasDisplaced());
}

TEST_CASE("Precedence: a claim waits for a commit, and does not stop it") {
    const auto precedence = std::make_shared<Precedence>(NEVER_INSISTS);
    const auto commit = precedence->Enter({.writes = {"db"}, .is_commit_only = true}, {});
    CHECK(Waits(*precedence, Checkpoint()));
    CHECK_FALSE(commit.Token().stop_requested());
}

TEST_CASE("Precedence: work that has given way for long goes first, for a grace that doubles") {
    const auto precedence = std::make_shared<Precedence>(NEVER_INSISTS);
    const auto now = std::chrono::steady_clock::now();
    {
        const auto senior = precedence->Enter({.reads = {"db"}}, {}, {.insists_from = now, .grace = 1h});
        CHECK(Waits(*precedence, Checkpoint()));
        CHECK_FALSE(senior.WasDisplaced());
    }
    const auto overdue = precedence->Enter({.reads = {"db"}}, {}, {.insists_from = now, .grace = 1ns});
    CHECK(Waits(*precedence, Checkpoint()));
    CHECK(overdue.WasDisplaced());
    CHECK(overdue.Earned().grace == 2ns);
}

TEST_CASE("Precedence: a user who never pauses does not starve long work") {
    const auto precedence = std::make_shared<Precedence>(Precedence::Timing{.first_grace = 1ms, .patience = 1h});
    auto work = std::async(std::launch::async, [&] {
        precedence->RunGivingWay({.writes = {"db"}}, {}, [](const std::stop_token &token) {
            if (!SleepUnlessStopped(30ms, token)) {
                throw std::runtime_error("interrupted");
            }
        });
    });
    while (work.wait_for(0s) != std::future_status::ready) {
        const auto claim = precedence->Stake(Checkpoint(), GoOn);
        work.wait_for(1ms);
    }
    CHECK_NOTHROW(work.get());
}

TEST_CASE("Precedence: a claim goes ahead without work that does not stop") {
    const auto precedence = std::make_shared<Precedence>(Precedence::Timing{.first_grace = 1h, .patience = 1ms});
    const auto frozen = precedence->Enter({.writes = {"db"}}, {});
    const auto claim = precedence->Stake(Checkpoint(), GoOn);
    CHECK(frozen.WasDisplaced());
    CHECK(precedence->Obstacle({.reads = {"db"}}) == "a checkpoint");
}

} // namespace
} // namespace stoker
