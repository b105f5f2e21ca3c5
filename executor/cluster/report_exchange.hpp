#pragma once

#include "common/mutex.hpp"
#include "executor/cluster/cluster_tables.hpp"

namespace stoker {

//! Batches this process's reports on their way out, and remembers others' for use during an outage. Thread-safe.
class ReportExchange {
public:
    explicit ReportExchange(ClusterTables &tables) : tables(tables) {}

    void Set(const ReportId &id, std::optional<std::string> body);
    //! For when the server may have forgotten this process.
    void ResendAll();
    //! One thread at a time, or an older body could land last. What fails is sent again by the next call.
    void Send(const std::stop_token &stop);

    void Fetch(const std::string &topic, const std::optional<std::string> &key, const std::stop_token &stop);
    [[nodiscard]] std::vector<NodeReport> LastFetched(const std::string &topic,
                                                      const std::optional<std::string> &key) const;

    void Listen(const std::string &topic, std::function<void(const NodeReport &)> listener);
    //! Calls the listeners. One thread at a time.
    void DeliverNews(const std::stop_token &stop);

private:
    ClusterTables &tables;

    mutable Mutex mutex;
    ReportChanges own STOKER_GUARDED_BY(mutex);
    ReportChanges unsent STOKER_GUARDED_BY(mutex);
    //! By topic, then key.
    std::map<std::string, std::multimap<std::string, NodeReport>> fetched STOKER_GUARDED_BY(mutex);
    std::map<std::string, std::vector<std::function<void(const NodeReport &)>>> listeners STOKER_GUARDED_BY(mutex);

    TimePoint newest_delivered;
    std::set<std::tuple<ReportId, std::string, TimePoint>> delivered;
};

} // namespace stoker
