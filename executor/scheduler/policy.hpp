#pragma once

#include "common/time.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace stoker {

using TaskId = uint64_t;

//! Decides which task starts next. It has no clock, thread or lock: the same calls always give the same answers.
//! Every call is O(log n).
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
    };

    explicit Policy(uint32_t max_running_tasks);

    void SetMaxRunningTasks(uint32_t count);
    void SetPool(const std::string &pool, uint32_t slot_limit, int32_t priority, Duration now);
    //! The pool must have no task, waiting or running.
    void RemovePool(const std::string &pool);

    void Enqueue(const std::string &pool, const Ticket &ticket, Duration now);
    void Withdraw(const std::string &pool, const Ticket &ticket, Duration now);
    //! Takes the task that should start now out of its line, and counts its slots as used.
    std::optional<TaskId> StartNext(Duration now);
    void Finish(const std::string &pool, uint32_t slots, Duration now);

    [[nodiscard]] const std::set<Ticket> &Line(const std::string &pool) const;

private:
    struct Pool {
        [[nodiscard]] bool CanStart() const;

        uint32_t slot_limit = 0;
        int32_t priority = 0;
        uint64_t used_slots = 0;
        std::set<Ticket> line;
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
    uint32_t max_running_tasks;
    uint32_t running_tasks = 0;
    uint64_t next_sequence = 0;
};

} // namespace stoker
