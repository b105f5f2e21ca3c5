#pragma once

#include "executor/scheduler/pool_limits.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace stoker {

using TaskId = uint64_t;

//! Decides which task starts next. It has no clock, thread or lock: the same calls always give the same answers.
//! Every call is O(log n), but for SetUsersBusy, which visits the pools that yield.
//!
//! All waiters age at one rate, so their order never changes with time, and a plain ordered set holds it.
//! Only the first task in a pool's line may start. That is what keeps narrow tasks from starving a wide one.
class Policy {
public:
    //! Waiting this long is worth one point of priority.
    static constexpr Duration AGEING_STEP = std::chrono::minutes(1);

    //! A place in a line. The least goes first.
    struct Place {
        //! `waiting_since` is an uptime. `sequence` orders what came at the same instant.
        static Place Of(int32_t priority, Duration waiting_since, uint64_t sequence);
        auto operator<=>(const Place &) const = default;

        Duration rank{0};
        uint64_t sequence = 0;
    };

    struct Ticket {
        auto operator<=>(const Ticket &) const = default;

        Place place;
        TaskId id = 0;
        uint32_t slots = 1;
        //! The memory that it is expected to take, if that is known.
        std::optional<uint64_t> peak_bytes;
    };

    struct Start {
        TaskId id = 0;
        //! How much of its pool's `yield_for` it has used up.
        Duration yielded{0};
    };

    //! What the first task in a pool's line waits for.
    enum class Obstacle { NONE, SLOTS, THREADS, MEMORY, USERS, PAUSE };

    explicit Policy(uint32_t max_running_tasks);

    void SetMaxRunningTasks(uint32_t count);
    void SetPool(const std::string &pool, uint32_t slot_limit, int32_t priority, Duration now);
    void SetBudget(const std::string &pool, const PoolBudget &budget, Duration now);
    void SetPaused(const std::string &pool, bool is_paused, Duration now);
    //! While AnyYields, call it as time passes, and not only when the answer changes.
    void SetUsersBusy(bool are_busy, Duration now);
    //! The pool must have no task, waiting or running.
    void RemovePool(const std::string &pool);

    void Enqueue(const std::string &pool, const Ticket &ticket, Duration now);
    void Withdraw(const std::string &pool, const Ticket &ticket, Duration now);
    //! Takes the task that should start now out of its line, and counts its slots as used.
    std::optional<Start> StartNext(Duration now);
    void Finish(const std::string &pool, const Ticket &ticket, Duration now);

    [[nodiscard]] const std::set<Ticket> &Line(const std::string &pool) const;
    //! With NONE, only the cap over all pools can be in the way.
    [[nodiscard]] Obstacle ObstacleIn(const std::string &pool) const { return pools.at(pool).obstacle; }
    //! Whether a task is waiting for users' queries.
    [[nodiscard]] bool AnyYields() const;

private:
    struct Pool {
        [[nodiscard]] Obstacle LimitInTheWay() const;

        uint32_t slot_limit = 0;
        int32_t priority = 0;
        PoolBudget budget;
        bool is_paused = false;
        uint64_t used_slots = 0;
        uint32_t running = 0;
        //! The sum of the running tasks' known peaks, and the count of the others.
        uint64_t expected_bytes = 0;
        uint32_t unknown_peaks = 0;
        std::set<Ticket> line;
        Obstacle obstacle = Obstacle::NONE;
        //! Since when users' queries have held back the task that is to start next.
        std::optional<Duration> yielding_since;
        //! Since when only the global cap has held it back.
        std::optional<Duration> ready_since;
        uint64_t ready_sequence = 0;
    };

    //! Applies `change` to the pool, and keeps `ready` true to it.
    template <class Change>
    void Update(Pool &pool, Duration now, Change change);

    std::map<std::string, Pool> pools;
    //! The pools that can start a task. A pool waits anew after each start, so its backlog earns it nothing.
    std::map<Place, Pool *> ready;
    //! By name, so that ties do not depend on addresses.
    std::map<std::string, Pool *> yielding_pools;
    bool are_users_busy = false;
    uint32_t max_running_tasks;
    uint32_t running_tasks = 0;
    uint64_t next_sequence = 0;
};

} // namespace stoker
