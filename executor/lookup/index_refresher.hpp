#pragma once

#include "executor/lookup/lookup_index.hpp"
#include "executor/scheduler/scheduler.hpp"

#include <condition_variable>

namespace stoker {

//! Decides when one index is refreshed: one task at a time in the `lookup` pool, and again after a failure.
//! Thread-safe.
class IndexRefresher : public std::enable_shared_from_this<IndexRefresher> {
public:
    IndexRefresher(const LookupServices &services, const LookupIndexDefinition &definition);

    //! Refreshes if the feed shows that the table has changed. Quick.
    void Follow();
    //! Has the next refresh build every lookup file that there is room for.
    void LoadAll();
    //! Returns when the index covers every commit so far. Throws SqlError if that fails, or cannot happen.
    void Wait(const std::stop_token &stop);
    //! For good.
    void Stop();

    [[nodiscard]] LookupIndexStatus Status() const;

    const std::shared_ptr<LookupIndex> index;

private:
    //! What the feed last showed of the table.
    struct Sighting {
        bool operator==(const Sighting &) const = default;

        uint64_t epoch = 0;
        SnapshotId touched_snapshot = 0;
        //! Why there is no table, or empty.
        std::string absence;
    };

    //! Call it under the lock.
    void Request();
    void Submit();
    TaskOutcome Refresh(const std::stop_token &stop);
    void OnEnd(const TaskRecord &record);

    const LookupServices services;
    mutable std::mutex mutex;
    std::condition_variable_any ended;
    Sighting sighting;
    //! Requests are counted. A refresh answers all that were made before it started.
    uint64_t requested = 0;
    uint64_t started = 0;
    uint64_t answered = 0;
    bool wants_all = false;
    bool is_stopped = false;
    std::optional<TaskHandle> task;
    std::optional<Timer> retry;
    uint32_t failures = 0;
    std::string error;
};

} // namespace stoker
