#include "executor/scheduler/task_history.hpp"

#include <algorithm>

namespace stoker {

TaskHistory::TaskHistory(size_t capacity_per_pool) : capacity_per_pool(capacity_per_pool) {}

void TaskHistory::Add(const std::string &pool, TaskRecord record) {
    Append(by_pool[pool], {next_sequence++, std::move(record)});
}

void TaskHistory::Retire(const std::string &pool) {
    if (auto node = by_pool.extract(pool)) {
        for (auto &entry : node.mapped()) {
            Append(retired, std::move(entry));
        }
    }
}

std::vector<TaskRecord> TaskHistory::Newest(size_t max_per_pool) const {
    std::vector<const Entry *> chosen;
    const auto choose = [&](const std::deque<Entry> &entries) {
        for (auto index = entries.size() - std::min(entries.size(), max_per_pool); index < entries.size(); index++) {
            chosen.push_back(&entries[index]);
        }
    };
    choose(retired);
    for (const auto &[pool, entries] : by_pool) {
        choose(entries);
    }
    std::ranges::sort(chosen, {}, &Entry::sequence);
    std::vector<TaskRecord> records;
    records.reserve(chosen.size());
    for (const auto *entry : chosen) {
        records.push_back(entry->record);
    }
    return records;
}

void TaskHistory::Append(std::deque<Entry> &entries, Entry entry) const {
    entries.push_back(std::move(entry));
    if (entries.size() > capacity_per_pool) {
        entries.pop_front();
    }
}

} // namespace stoker
