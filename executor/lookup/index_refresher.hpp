#pragma once

#include "executor/lookup/lookup_index.hpp"
#include "executor/scheduler/scheduler.hpp"

#include <condition_variable>

namespace stoker {

//! Decides when one index is refreshed: one task at a time in the `lookup` pool, and again after a failure.
//! Thread-safe.
class IndexRefresher : public std::enable_shared_from_this<IndexRefresher> {
public:
    IndexRefresher(const LookupServices &services, std::shared_ptr<LookupIndex> index);

    //! Refreshes if the feed shows that the table has changed, and this process builds the index ahead of time. Quick.
    void Follow();
    //! Hears that a query uses the index, and refreshes it if it is behind or if the query `lacks` something.
    void Demand(bool lacks);
    //! Has the next refresh build every lookup file that there is room for.
    void LoadAll();
    //! Returns when the index covers every commit so far. Throws SqlError if that fails, or cannot happen.
    void Wait(const std::stop_token &stop);
    //! For good.
    void Stop();

    [[nodiscard]] LookupIndexStatus Status() const;
    //! Whether it is a FULL index of this process that has not been loaded yet.
    [[nodiscard]] bool IsLoading() const;

    const std::shared_ptr<LookupIndex> index;

private:
    //! What the feed last showed of the table.
    struct FeedView {
        bool operator==(const FeedView &) const = default;

        uint64_t epoch = 0;
        SnapshotId touched_snapshot = 0;
        //! Why there is no table, or empty.
        std::string absence;
    };

    [[nodiscard]] bool BuildsAhead() const;
    void Request() STOKER_REQUIRES(mutex);
    void Submit() STOKER_REQUIRES(mutex);
    TaskOutcome Refresh(const std::stop_token &stop);
    void OnEnd(const TaskRecord &record);

    const LookupServices services;
    mutable Mutex mutex;
    std::condition_variable_any ended;
    FeedView last_seen STOKER_GUARDED_BY(mutex);
    //! Requests are counted. A refresh answers all that were made before it started.
    uint64_t requested STOKER_GUARDED_BY(mutex) = 0;
    uint64_t started STOKER_GUARDED_BY(mutex) = 0;
    uint64_t answered STOKER_GUARDED_BY(mutex) = 0;
    //! The table has changed since the last request.
    bool is_behind STOKER_GUARDED_BY(mutex) = false;
    bool built_ahead STOKER_GUARDED_BY(mutex) = false;
    bool wants_all STOKER_GUARDED_BY(mutex) = false;
    bool has_loaded STOKER_GUARDED_BY(mutex) = false;
    bool is_stopped STOKER_GUARDED_BY(mutex) = false;
    std::optional<TaskHandle> task STOKER_GUARDED_BY(mutex);
    std::optional<Timer> retry STOKER_GUARDED_BY(mutex);
    uint32_t failures STOKER_GUARDED_BY(mutex) = 0;
    std::string error STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
