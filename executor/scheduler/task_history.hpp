#pragma once

#include "executor/scheduler/task.hpp"

#include <deque>
#include <map>
#include <vector>

namespace stoker {

//! The newest records of each pool. Not thread-safe.
class TaskHistory {
public:
    explicit TaskHistory(size_t capacity_per_pool);

    void Add(const std::string &pool, TaskRecord record);
    //! From now on the pool's records share one allowance with those of all other dropped pools.
    void Retire(const std::string &pool);
    //! In the order that they were added.
    [[nodiscard]] std::vector<TaskRecord> Newest(size_t max_per_pool) const;

private:
    struct Entry {
        uint64_t sequence;
        TaskRecord record;
    };

    void Append(std::deque<Entry> &entries, Entry entry) const;

    size_t capacity_per_pool;
    std::map<std::string, std::deque<Entry>> by_pool;
    std::deque<Entry> retired;
    uint64_t next_sequence = 0;
};

} // namespace stoker
