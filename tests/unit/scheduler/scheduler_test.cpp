#include "executor/scheduler/scheduler.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <random>
#include <set>
#include <thread>

namespace stoker {

namespace {

using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;

constexpr TimePoint MIDNIGHT = std::chrono::sys_days(std::chrono::January / 1 / 2026);

//! A scheduler on a fake clock, with tasks that run until the test lets them go.
struct Rig {
    //! The task ends at once if it was released beforehand.
    TaskHandle Hold(const std::string &name, Task task = {.pool = "p"}) {
        task.target = name;
        task.body = [this, name](const std::stop_token &stop) {
            std::unique_lock lock(mutex);
            entered.insert(name);
            changed.notify_all();
            const bool was_released = changed.wait(lock, stop, [&] { return released.contains(name); });
            return was_released ? TaskOutcome::SUCCESS : TaskOutcome::CANCELLED;
        };
        return scheduler.Submit(std::move(task));
    }

    TaskHandle Quick(const std::string &name, Task task = {.pool = "p"}) {
        Release(name);
        return Hold(name, std::move(task));
    }

    void Release(const std::string &name) {
        std::scoped_lock lock(mutex);
        released.insert(name);
        changed.notify_all();
    }

    void AwaitStart(const std::string &name) {
        std::unique_lock lock(mutex);
        REQUIRE(changed.wait_for(lock, 1min, [&] { return entered.contains(name); }));
    }

    Names Running() const {
        Names names;
        for (const auto &task : scheduler.Queue(0)) {
            names.push_back(task.target);
        }
        return names;
    }

    //! Once all is quiet. An outcome other than success follows the name.
    Names Ended() {
        REQUIRE(scheduler.WaitUntilIdle());
        Names names;
        for (const auto &record : scheduler.History()) {
            const bool is_success = record.outcome == TaskOutcome::SUCCESS;
            names.push_back(record.target + (is_success ? "" : " " + std::string(ToString(record.outcome))));
        }
        return names;
    }

    std::mutex mutex;
    std::condition_variable_any changed;
    std::set<std::string> entered;
    std::set<std::string> released;
    FakeClock clock{MIDNIGHT};
    Scheduler scheduler{clock};
};

ptrdiff_t ThreadCount() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

} // namespace

TEST_CASE_METHOD(Rig, "Tasks run by priority, then by arrival, and waiting raises priority") {
    scheduler.SetPool("P", {.max_concurrency = 0});
    Quick("old and low", {.pool = "p", .priority = -1});
    clock.Advance(150s);
    Quick("first");
    Quick("second");
    Quick("high", {.pool = "p", .priority = 1});
    Quick("highest", {.pool = "p", .priority = 2});
    CHECK(scheduler.Pools().at(0).oldest_wait == 150s);
    CHECK_THAT(scheduler.HoldReason("p").value(), ContainsSubstring("SET MAX_CONCURRENCY = 1"));

    scheduler.SetPool("P", {.max_concurrency = 1});
    CHECK(Ended() == Names{"highest", "old and low", "high", "first", "second"});
    CHECK_FALSE(scheduler.HoldReason("p"));
}

TEST_CASE_METHOD(Rig, "A wide task starts when the two running ones end, ahead of narrow ones") {
    scheduler.SetPool("p", {.max_concurrency = 2});
    Hold("a");
    Hold("b");
    Hold("wide", {.pool = "p", .slots = 2});
    Quick("narrow");
    Release("a");
    Release("b");
    AwaitStart("wide");
    CHECK(Running() == Names{"wide"});
    CHECK(scheduler.Pools().at(0).used_slots == 2);
    CHECK(scheduler.Pools().at(0).queued == 1);
}

TEST_CASE_METHOD(Rig, "A thousand urgent tasks in one pool do not delay another pool") {
    scheduler.SetPool("busy", {.max_concurrency = 1, .priority = 100});
    scheduler.SetPool("p", {});
    for (int index = 0; index < 1000; index++) {
        Hold("urgent", {.pool = "busy", .priority = 100});
    }
    Hold("due");
    CHECK(Running() == Names{"urgent", "due"});
}

TEST_CASE_METHOD(Rig, "A pause holds back the pools that may pause, a new one too, and stops nothing") {
    scheduler.SetPool("p", {.max_concurrency = 2});
    scheduler.SetPool("exempt", {.may_pause = false});
    Hold("running");
    scheduler.SetPaused(true);
    scheduler.SetPool("new", {});
    const auto held = Quick("held");
    Quick("held too", {.pool = "new"});
    Hold("urgent", {.pool = "exempt"});
    CHECK(Running() == Names{"urgent", "running"});
    CHECK_THAT(held.WaitReason(), ContainsSubstring("checkpoint"));

    Release("running");
    Release("urgent");
    CHECK_FALSE(scheduler.WaitUntilIdle(20ms));
    scheduler.SetPaused(false);
    CHECK(Ended().size() == 4);
}

TEST_CASE_METHOD(Rig, "At the cap the pool with the higher priority goes first, and housekeeping is exempt") {
    scheduler.SetMaxRunningTasks(1);
    scheduler.SetPool("p", {.max_concurrency = 5});
    scheduler.SetPool("vip", {.max_concurrency = 5, .priority = 1});
    Hold("running");
    Quick("plain");
    Quick("vip", {.pool = "vip"});
    CHECK(Running() == Names{"running"});
    scheduler.Housekeep("release", [&](const std::stop_token &) { Release("running"); });
    CHECK(Ended() == Names{"running", "vip", "plain"});
}

TEST_CASE_METHOD(Rig, "A changed limit applies at once, and running tasks finish") {
    scheduler.SetPool("p", {});
    Hold("a");
    Hold("b");
    Hold("wide", {.pool = "p", .slots = 2});
    scheduler.SetPool("p", {.max_concurrency = 2});
    scheduler.SetPool("p", {.max_concurrency = 1});
    CHECK(Running() == Names{"a", "b"});
    Release("a");
    Release("b");
    AwaitStart("wide");
    CHECK(Running() == Names{"wide"});
}

TEST_CASE_METHOD(Rig, "A finished task's child goes before its peers") {
    scheduler.SetPool("p", {});
    Hold("parent", {.pool = "p", .on_end = [&](const TaskRecord &) {
                        Quick("stranger");
                        Quick("child", {.pool = "p", .inherits_place = true});
                    }});
    Quick("peer");
    Release("parent");
    CHECK(Ended() == Names{"parent", "child", "peer", "stranger"});
}

TEST_CASE_METHOD(Rig, "Ten thousand waiting tasks and timers hold no thread") {
    const auto threads = ThreadCount();
    scheduler.SetPool("p", {.max_concurrency = 0});
    std::vector<Timer> timers;
    std::atomic<int> fired = 0;
    for (int index = 0; index < 10'000; index++) {
        Quick("task");
        timers.push_back(scheduler.After(1h, [&] { fired++; }));
    }
    CHECK(scheduler.Pools().at(0).queued == 10'000);
    CHECK(ThreadCount() <= threads);

    scheduler.SetPool("p", {.max_concurrency = 2});
    clock.Advance(1h);
    CHECK(Ended().size() == Scheduler::HISTORY_PER_POOL);
    CHECK(scheduler.Pools().at(0).ended == OutcomeCounts{10'000, 0, 0, 0});
    CHECK(fired == 10'000);
    CHECK(ThreadCount() <= threads + 2);
}

TEST_CASE_METHOD(Rig, "A timeout counts from the start, fails the task and frees its slot") {
    scheduler.SetPool("p", {.max_concurrency = 0});
    Hold("slow");
    Quick("next");
    clock.Advance(1h);
    scheduler.SetPool("p", {.timeout = 10s});
    AwaitStart("slow");
    clock.Advance(9s);
    CHECK_FALSE(scheduler.WaitUntilIdle(20ms));
    clock.Advance(1s);
    CHECK(Ended() == Names{"slow failed", "next"});
    CHECK(scheduler.History().at(0).error == "it ran past the TIMEOUT of execution pool \"p\"");
}

TEST_CASE_METHOD(Rig, "Cancelling stops a running task, and takes a queued one out of its line") {
    scheduler.SetPool("p", {});
    const auto running = Hold("running");
    const auto queued = Quick("queued");
    Quick("last");
    AwaitStart("running");
    CHECK_FALSE(running.CancelIfQueued());
    CHECK(queued.CancelIfQueued());
    running.Cancel();
    CHECK(Ended() == Names{"queued cancelled", "running cancelled", "last"});
    CHECK_FALSE(entered.contains("queued"));
}

TEST_CASE_METHOD(Rig, "Removing a pool cancels its queue and lets its running task finish") {
    scheduler.SetPool("p", {});
    Hold("running");
    Quick("queued");
    scheduler.RemovePool("p");
    CHECK(scheduler.Pools().empty());
    std::string error;
    Quick("late", {.pool = "p", .on_end = [&](const TaskRecord &record) { error = record.error; }});
    Release("running");
    CHECK(Ended() == Names{"queued cancelled", "running"});
    CHECK(error == "no execution pool is named \"p\"");
}

TEST_CASE_METHOD(Rig, "A pool that is dropped and made again still counts its running task") {
    scheduler.SetPool("p", {});
    Hold("old");
    scheduler.RemovePool("p");
    scheduler.SetPool("p", {});
    Quick("new");
    CHECK(Running() == Names{"old"});
    Release("old");
    CHECK(Ended() == Names{"old", "new"});
}

TEST_CASE_METHOD(Rig, "Exceptions from tasks and callbacks stop nothing") {
    scheduler.SetPool("p", {});
    const auto timer = scheduler.After(0s, [] { throw std::runtime_error("from a timer"); });
    scheduler.Submit({.pool = "p",
                      .target = "thrower",
                      .body = [](const std::stop_token &) -> TaskOutcome { throw std::runtime_error("no such table"); },
                      .on_end = [](const TaskRecord &) { throw std::runtime_error("from on_end"); }});
    Quick("next");
    CHECK(Ended() == Names{"thrower failed", "next"});
    CHECK(scheduler.History().at(0).error == "no such table");
}

TEST_CASE_METHOD(Rig, "Shutting down ends every task and refuses new ones") {
    scheduler.SetPool("p", {});
    Hold("running");
    Quick("queued");
    AwaitStart("running");
    scheduler.Shutdown();
    CHECK_FALSE(Quick("late"));
    CHECK(Ended() == Names{"queued cancelled", "running cancelled"});
}

TEST_CASE_METHOD(Rig, "When the calendar jumps, times follow it and delays and ages do not") {
    Names fired;
    const auto at = scheduler.At(MIDNIGHT + 1h, [&] { fired.emplace_back("at"); });
    const auto after = scheduler.After(1h, [&] { fired.emplace_back("after"); });
    std::ignore = scheduler.After(1min, [&] { fired.emplace_back("dropped"); });
    scheduler.SetPool("p", {.max_concurrency = 0});
    Quick("waiting");

    clock.Set(MIDNIGHT - 24h);
    clock.Advance(1h);
    REQUIRE(scheduler.WaitUntilIdle());
    CHECK(fired == Names{"after"});
    CHECK(scheduler.Pools().at(0).oldest_wait == 1h);

    clock.Set(MIDNIGHT + std::chrono::years(10));
    REQUIRE(scheduler.WaitUntilIdle());
    CHECK(fired == Names{"after", "at"});
}

TEST_CASE_METHOD(Rig, "A limit by the time of day follows the clock, forwards and back") {
    const auto held_in_first_hour = [](TimePoint time) {
        const auto hour = std::chrono::floor<std::chrono::hours>(time);
        return SlotLimit{hour == MIDNIGHT ? 0U : 1U, hour + 1h};
    };
    scheduler.SetPool("p", {.limit_at = held_in_first_hour});
    Quick("a");
    clock.Advance(59min);
    CHECK(Ended().empty());
    CHECK_THAT(scheduler.HoldReason("p").value(), ContainsSubstring("PEAK_CONCURRENCY = 0"));
    clock.Advance(1min);
    CHECK(Ended() == Names{"a"});

    clock.Set(MIDNIGHT + 30min);
    Quick("b");
    CHECK(Ended() == Names{"a"});
    clock.Set(MIDNIGHT - 30min);
    CHECK(Ended() == Names{"a", "b"});
}

TEST_CASE("On the real clock, with threads that submit and cancel at once, the limit holds and each task ends once") {
    constexpr int SUBMITTERS = 4;
    constexpr int TASKS_EACH = 500;
    constexpr uint32_t LIMIT = 3;
    std::atomic<uint32_t> used_slots = 0;
    std::atomic<int> violations = 0;
    std::atomic<int> endings = 0;
    SystemClock clock;
    Scheduler scheduler(clock);
    scheduler.SetPool("p", {.max_concurrency = LIMIT, .timeout = 1ms});

    const auto submit_many = [&](uint32_t seed) {
        std::mt19937 random(seed);
        for (int index = 0; index < TASKS_EACH; index++) {
            const uint32_t slots = 1 + random() % LIMIT;
            const auto body = [&, slots](const std::stop_token &) {
                violations += (used_slots += slots) > LIMIT ? 1 : 0;
                std::this_thread::yield();
                used_slots -= slots;
                return TaskOutcome::SUCCESS;
            };
            const auto handle = scheduler.Submit(
                {.pool = "p", .slots = slots, .body = body, .on_end = [&](const TaskRecord &) { endings++; }});
            if (random() % 4 == 0) {
                handle.Cancel();
            }
        }
    };
    std::vector<std::jthread> submitters;
    submitters.reserve(SUBMITTERS);
    for (uint32_t seed = 0; seed < SUBMITTERS; seed++) {
        submitters.emplace_back(submit_many, seed);
    }
    submitters.clear();

    REQUIRE(scheduler.WaitUntilIdle(4min));
    CHECK(violations == 0);
    CHECK(endings == SUBMITTERS * TASKS_EACH);
}

} // namespace stoker
