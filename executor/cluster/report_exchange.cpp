#include "executor/cluster/report_exchange.hpp"

#include "executor/cluster/report_reading.hpp"

namespace stoker {

namespace {

//! A report is dated before it commits, so each poll looks back further than a transaction may last.
constexpr std::chrono::seconds POLL_OVERLAP{30};

} // namespace

void ReportExchange::Set(const ReportId &id, std::optional<std::string> body) {
    const Lock lock(mutex);
    const auto found = own.find(id);
    if (found == own.end() ? !body : found->second == body) {
        return;
    }
    unsent[id] = body;
    if (body) {
        own[id] = std::move(body);
    } else {
        own.erase(found);
    }
}

void ReportExchange::ResendAll() {
    const Lock lock(mutex);
    unsent.insert(own.begin(), own.end());
}

void ReportExchange::Send(const std::stop_token &stop) {
    ReportChanges batch;
    {
        const Lock lock(mutex);
        batch.swap(unsent);
    }
    if (batch.empty()) {
        return;
    }
    try {
        tables.WriteReports(batch, stop);
    } catch (const std::exception &) {
        const Lock lock(mutex);
        unsent.merge(batch);
        throw;
    }
}

void ReportExchange::Fetch(const std::string &topic, const std::optional<std::string> &key,
                           const std::stop_token &stop) {
    const auto reports = tables.ReadReports(topic, key ? std::set{*key} : std::set<std::string>(), stop);
    const Lock lock(mutex);
    auto &known = fetched[topic];
    if (key) {
        known.erase(*key);
    } else {
        known.clear();
    }
    for (const auto &written : reports) {
        known.emplace(written.report.key, written.report);
    }
}

std::vector<NodeReport> ReportExchange::LastFetched(const std::string &topic,
                                                    const std::optional<std::string> &key) const {
    const Lock lock(mutex);
    std::vector<NodeReport> reports;
    if (const auto found = fetched.find(topic); found != fetched.end()) {
        const auto &known = found->second;
        for (auto [next, end] = key ? known.equal_range(*key) : std::pair(known.begin(), known.end()); next != end;
             ++next) {
            reports.push_back(next->second);
        }
    }
    return reports;
}

void ReportExchange::Listen(const std::string &topic, std::function<void(const NodeReport &)> listener) {
    const Lock lock(mutex);
    listeners[topic].push_back(std::move(listener));
}

void ReportExchange::DeliverNews(const std::stop_token &stop) {
    Lock lock(mutex);
    const auto audience = listeners;
    lock.unlock();
    if (audience.empty()) {
        return;
    }
    std::vector<std::string> topics;
    topics.reserve(audience.size());
    for (const auto &entry : audience) {
        topics.push_back(entry.first);
    }
    decltype(delivered) seen;
    for (const auto &news : tables.ReadLiveReportsSince(topics, newest_delivered - POLL_OVERLAP, stop)) {
        const auto &identity =
            *seen.emplace(ReportId(news.topic, news.report.key), news.report.node, news.written).first;
        if (!delivered.contains(identity)) {
            std::ranges::for_each(audience.at(news.topic),
                                  [&](const auto &listener) { ReadReport(news.report, listener); });
        }
        newest_delivered = std::max(newest_delivered, news.written);
    }
    delivered = std::move(seen);
}

} // namespace stoker
