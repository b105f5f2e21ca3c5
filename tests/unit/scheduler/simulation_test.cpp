// Feeds the Policy a random workload, and checks each of its decisions against the four promises of a pool.

#include "executor/scheduler/clock.hpp"
#include "executor/scheduler/policy.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <random>

namespace stoker {

namespace {

using namespace std::chrono_literals;

constexpr size_t TASKS = 100'000;
constexpr size_t POOLS = 5;
constexpr uint32_t MAX_SLOTS = 6;
constexpr uint32_t NO_CAP = POOLS * MAX_SLOTS;
constexpr int LONGEST_RUN_SECONDS = 60;

struct Waiter {
    Policy::Ticket ticket;
    int32_t priority;
    Duration since;
};

//! A minute of waiting is worth a point.
Duration Urgency(int32_t priority, Duration since, Duration now) {
    return priority * 1min + (now - since);
}

//! A pool in the dull way: a list in order of arrival, searched whole.
struct ModelPool {
    std::vector<Waiter>::iterator First(Duration now) {
        return std::ranges::max_element(waiting, {},
                                        [&](const Waiter &one) { return Urgency(one.priority, one.since, now); });
    }

    std::string name;
    uint32_t limit = 0;
    int32_t priority = 0;
    uint32_t used_slots = 0;
    std::vector<Waiter> waiting;
    //! The task at the head of the line, and since when it has been there under the present limit.
    TaskId first = 0;
    Duration first_since{0};
    //! Since when that task would have fitted.
    std::optional<Duration> ready_since;
};

class Simulation {
public:
    Simulation(uint32_t seed, uint32_t cap) : random(seed), cap(cap), policy(cap) {
        for (size_t index = 0; index < POOLS; index++) {
            pools.at(index).name = std::to_string(index);
            Alter(pools.at(index), Draw(1, MAX_SLOTS));
        }
    }

    void Run() {
        while (started < TASKS) {
            // Rush hours build backlogs, and the quiet ones work them off.
            const bool is_rush = submitted % 1000 < 100;
            PassTime(std::chrono::seconds(Draw(0, is_rush ? 4 : 40)));
            auto &pool = pools.at(Draw(0, POOLS - 1));
            if (const auto dice = Draw(0, 99); dice < 6) {
                Alter(pool, Draw(0, MAX_SLOTS));
            } else if (dice < 8 && !pool.waiting.empty()) {
                Withdraw(pool);
            } else if (pool.waiting.size() < 40) {
                Submit(pool);
            }
            Dispatch();
        }
        for (auto &pool : pools) {
            Alter(pool, 1);
        }
        Dispatch();
        PassTime(24h);
    }

    size_t submitted = 0;
    size_t withdrawn = 0;
    size_t started = 0;
    //! How often each promise was put to the test.
    std::map<std::string, size_t> seen;

private:
    uint32_t Draw(uint32_t least, uint32_t most) { return least + random() % (most - least + 1); }

    void Expect(bool is_kept, const char *promise) const {
        if (!is_kept) {
            FAIL(promise << ", after " << started << " tasks");
        }
    }

    void Alter(ModelPool &pool, uint32_t limit) {
        pool.limit = limit;
        pool.priority = static_cast<int32_t>(Draw(0, 2));
        pool.first_since = clock.Uptime();
        policy.SetPool(pool.name, limit, pool.priority, clock.Uptime());
    }

    void Submit(ModelPool &pool) {
        const TaskId id = ++submitted;
        const auto priority = static_cast<int32_t>(Draw(0, 6)) - 3;
        const auto slots = Draw(0, 7) == 0 ? Draw(1, std::max(pool.limit, 1U)) : 1;
        const Policy::Ticket ticket{Policy::Place::Of(priority, clock.Uptime(), id), id, slots};
        pool.waiting.push_back({ticket, priority, clock.Uptime()});
        policy.Enqueue(pool.name, ticket, clock.Uptime());
    }

    void Withdraw(ModelPool &pool) {
        const auto leaver = pool.waiting.begin() + Draw(0, pool.waiting.size() - 1);
        policy.Withdraw(pool.name, leaver->ticket, clock.Uptime());
        pool.waiting.erase(leaver);
        withdrawn++;
    }

    void PassTime(Duration span) {
        const auto end = clock.Now() + span;
        while (!running.empty() && running.begin()->first <= end) {
            const auto run = running.extract(running.begin());
            const auto [pool, slots] = run.mapped();
            clock.Set(run.key());
            pool->used_slots -= slots;
            policy.Finish(pool->name, {.slots = slots}, clock.Uptime());
            Dispatch();
        }
        clock.Set(end);
    }

    static void Observe(ModelPool &pool, Duration now) {
        bool fits = false;
        if (const auto first = pool.First(now); first != pool.waiting.end()) {
            if (std::exchange(pool.first, first->ticket.id) != first->ticket.id) {
                pool.first_since = now;
            }
            fits = pool.used_slots + std::min(first->ticket.slots, pool.limit) <= pool.limit && pool.limit > 0;
        }
        pool.ready_since = fits ? std::optional(pool.ready_since.value_or(now)) : std::nullopt;
    }

    void Dispatch() {
        const auto now = clock.Uptime();
        for (auto &pool : pools) {
            Observe(pool, now);
        }
        while (const auto start = policy.StartNext(now)) {
            const auto pool = std::ranges::find(pools, start->id, &ModelPool::first);
            Expect(pool != pools.end(), "Order: the most urgent task goes first");
            Start(*pool, now);
            Observe(*pool, now);
        }
        for (const auto &pool : pools) {
            Expect(!pool.ready_since || running.size() == cap, "Isolation: below the cap, a task that fits starts");
        }
    }

    void Start(ModelPool &pool, Duration now) {
        const auto task = pool.First(now);
        const auto slots = task->ticket.slots;
        const bool runs_alone = slots > pool.limit && pool.limit > 0 && pool.used_slots == 0;
        Expect(pool.used_slots + slots <= pool.limit || runs_alone, "Limit: the pool's");
        Expect(running.size() < cap, "Limit: the cap");
        Expect(cap < NO_CAP || now - pool.first_since <= std::chrono::seconds(LONGEST_RUN_SECONDS),
               "Wide tasks: the first in line waits only for those that are running");
        for (const auto &rival : pools) {
            if (&rival != &pool && rival.ready_since) {
                Expect(Urgency(pool.priority, pool.ready_since.value(), now) >=
                           Urgency(rival.priority, *rival.ready_since, now),
                       "Isolation: at the cap, priority and waiting choose the pool");
                seen["a contest between pools"]++;
            }
        }
        if (runs_alone) {
            seen["a task wider than its pool"]++;
        }
        if (slots > 1 && pool.waiting.size() > 1 && now > pool.first_since) {
            seen["a wide task that held up others"]++;
        }
        if (task->priority < std::ranges::max(pool.waiting, {}, &Waiter::priority).priority) {
            seen["age beating priority"]++;
        }
        running.emplace(clock.Now() + std::chrono::seconds(Draw(1, LONGEST_RUN_SECONDS)), std::pair(&pool, slots));
        pool.used_slots += slots;
        pool.ready_since.reset();
        pool.waiting.erase(task);
        started++;
    }

    std::mt19937 random;
    uint32_t cap;
    FakeClock clock{TimePoint()};
    Policy policy;
    std::array<ModelPool, POOLS> pools;
    //! Each running task's pool and slots, by when it ends.
    std::multimap<TimePoint, std::pair<ModelPool *, uint32_t>> running;
};

} // namespace

TEST_CASE("Pools keep their four promises over 100,000 random tasks") {
    const auto [seed, cap] = GENERATE(std::pair(1U, NO_CAP), std::pair(2U, 4U));
    CAPTURE(seed, cap);
    Simulation simulation(seed, cap);
    simulation.Run();

    CHECK(simulation.started + simulation.withdrawn == simulation.submitted);
    CHECK(simulation.seen["a task wider than its pool"] > 20);
    CHECK(simulation.seen["a wide task that held up others"] > 200);
    CHECK(simulation.seen["age beating priority"] > 200);
    CHECK((simulation.seen["a contest between pools"] > 200) == (cap < NO_CAP));
}

} // namespace stoker
