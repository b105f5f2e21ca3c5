#pragma once

#include "executor/views/refresh/refresher.hpp"

#include <condition_variable>
#include <map>

namespace stoker {

//! Lets small refreshes that run at the same time share a transaction, and so one sync of a DuckDB database's log,
//! which costs more than they do. Each is still a task of its own, and ends when its rows are durable. Thread-safe.
class GroupCommit {
public:
    explicit GroupCommit(const ViewServices &services) : services(services) {}

    //! As RefreshView. If a shared transaction fails or is slow, each of its refreshes runs again by itself.
    RefreshResult Refresh(RefreshJob &job, const std::stop_token &stop);

private:
    struct Member {
        RefreshJob &job;
        //! Set when a leader takes it. It stops the whole group.
        std::optional<std::stop_source> group;
        bool is_done = false;
        std::optional<RefreshResult> result;
    };

    struct Line {
        std::vector<Member *> waiting;
        size_t leaders = 0;
        size_t users = 0;
    };

    void Join(Line &line, Member &member, const std::stop_token &stop, std::unique_lock<std::mutex> &lock);
    void Lead(Line &line, Member &leader, const std::stop_token &stop, std::unique_lock<std::mutex> &lock);
    [[nodiscard]] size_t MaxLeaders(const TableRef &table) const;

    const ViewServices &services;
    std::mutex mutex;
    std::condition_variable_any changed;
    //! By pool and database, so that one pool never waits for another.
    std::map<std::pair<std::string, std::string>, Line> lines;
};

} // namespace stoker
