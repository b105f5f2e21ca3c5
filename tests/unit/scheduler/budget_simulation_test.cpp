// Feeds one pool with budgets a random workload, while users come and go.

#include "executor/scheduler/policy.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include <random>

namespace stoker {

using namespace std::chrono_literals;

TEST_CASE("A pool keeps its budgets, and starves nothing") {
    constexpr uint32_t THREADS = 3;
    constexpr uint64_t MEMORY = 100;
    constexpr Duration YIELD = 3s;
    constexpr int LONGEST_RUN_SECONDS = 20;
    const auto seed = GENERATE(Catch::Generators::range(0U, 4U));
    CAPTURE(seed);
    std::mt19937 random(seed);
    Policy policy(100);
    policy.SetPool("p", 8, 0, {});
    policy.SetBudget("p", {THREADS, MEMORY, YIELD}, {});

    std::map<TaskId, Policy::Ticket> waiting;
    std::multimap<Duration, Policy::Ticket> running;
    std::map<std::string, int> seen;
    // Since when the first task has been first, and since when only users have held it back.
    Duration first_since{0};
    std::optional<Duration> fits_since;
    const auto fits = [&](const Policy::Ticket &ticket) {
        uint64_t bytes = ticket.peak_bytes.value_or(MEMORY + 1);
        for (const auto &[end, other] : running) {
            bytes += other.peak_bytes.value_or(MEMORY + 1);
        }
        return running.empty() || (running.size() < THREADS && bytes <= MEMORY);
    };
    bool are_users_busy = false;
    TaskId last_id = 0;
    for (Duration now{0}; now < 10h; now += 1s) {
        for (; !running.empty() && running.begin()->first <= now; running.erase(running.begin())) {
            policy.Finish("p", running.begin()->second, now);
        }
        // With the last seed the users never pause.
        are_users_busy = seed == 3 || (random() % 10 == 0) != are_users_busy;
        policy.SetUsersBusy(are_users_busy, now);
        if (waiting.size() < 10 && random() % 4 == 0) {
            last_id++;
            const auto peak =
                random() % 8 == 0 ? std::nullopt : std::optional<uint64_t>(random() % (random() % 8 == 0 ? 200 : 40));
            first_since = waiting.empty() ? now : first_since;
            policy.Enqueue("p", waiting[last_id] = {Policy::Place::Of(0, now, last_id), last_id, 1, peak}, now);
        }
        while (!waiting.empty()) {
            const auto first = waiting.begin()->second;
            fits_since = fits(first) ? std::optional(fits_since.value_or(now)) : std::nullopt;
            const auto start = policy.StartNext(now);
            if (!start) {
                REQUIRE((!fits_since || (are_users_busy && now - *fits_since < YIELD)));
                REQUIRE(now - first_since <= std::chrono::seconds(LONGEST_RUN_SECONDS) + YIELD);
                seen[fits_since ? "yielding" : running.size() == THREADS ? "threads" : "memory"]++;
                break;
            }
            REQUIRE(start->id == first.id);
            REQUIRE(fits_since);
            REQUIRE((!are_users_busy || start->yielded >= YIELD));
            seen["alone"] += first.peak_bytes.value_or(MEMORY + 1) > MEMORY ? 1 : 0;
            running.emplace(now + std::chrono::seconds(1 + random() % LONGEST_RUN_SECONDS), first);
            waiting.erase(waiting.begin());
            first_since = now;
            fits_since.reset();
        }
    }
    for (const auto *kind : {"yielding", "threads", "memory", "alone"}) {
        CAPTURE(kind);
        CHECK(seen[kind] > 100);
    }
}

} // namespace stoker
