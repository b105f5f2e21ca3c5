#include "executor/cluster/pool_reports.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "common/json.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/report_reading.hpp"

#include <algorithm>
#include <span>

namespace stoker {

BOOST_DESCRIBE_ENUM(TaskOutcome, SUCCESS, SKIPPED, FAILED, CANCELLED)
BOOST_DESCRIBE_STRUCT(TaskStatus, (), (pool, kind, target, slots, priority, queued_at, started_at))
BOOST_DESCRIBE_STRUCT(TaskRecord, (),
                      (pool, kind, target, outcome, queued_at, started_at, finished_at, error, method, cpu,
                       peak_memory_bytes))

namespace {

constexpr const char *LOAD_TOPIC = "pool_load";
constexpr const char *HISTORY_TOPIC = "pool_history";
constexpr Duration REPORT_INTERVAL = std::chrono::milliseconds(500);

struct PoolLoad {
    uint64_t running = 0;
    uint64_t used_slots = 0;
    uint64_t queued = 0;
    //! A time, rounded, in place of an age: a queue that stands still then needs no new report.
    std::optional<TimePoint> waiting_since;
    std::vector<TaskStatus> tasks;
};
BOOST_DESCRIBE_STRUCT(PoolLoad, (), (running, used_slots, queued, waiting_since, tasks))

PoolLoad LoadOf(const PoolStatus &pool, std::vector<TaskStatus> tasks, TimePoint now) {
    PoolLoad load{pool.running, pool.used_slots, pool.queued, std::nullopt, std::move(tasks)};
    if (pool.queued > 0) {
        load.waiting_since = std::chrono::floor<std::chrono::milliseconds>(now - pool.oldest_wait);
    }
    return load;
}

void ForEachLiveLoad(Cluster &cluster, const std::stop_token &stop,
                     const std::function<void(const NodeReport &, PoolLoad)> &read) {
    ForEachReport(cluster.Reports(LOAD_TOPIC, std::nullopt, stop), [&](const NodeReport &report) {
        if (report.alive) {
            read(report, FromJson<PoolLoad>(report.body));
        }
    });
}

} // namespace

PoolReporter::PoolReporter(const PoolServices &services) : services(services) {
    if (services.cluster.IsShared()) {
        ReportLater();
    }
}

void PoolReporter::ReportLater() {
    std::scoped_lock lock(timer_mutex);
    timer = services.scheduler.After(REPORT_INTERVAL, [this] {
        ReportLater();
        Report();
    });
}

void PoolReporter::Report() {
    std::map<std::string, std::vector<TaskStatus>> tasks;
    for (const auto &task : services.scheduler.Queue(REPORTED_TASKS)) {
        tasks[task.pool].push_back(task);
    }
    std::map<std::string, Sent> current;
    std::map<std::string, Json> histories;
    for (const auto &pool : services.scheduler.Pools()) {
        const auto key = FoldCase(pool.name);
        auto before = sent.extract(key);
        const auto last = before ? std::move(before.mapped()) : Sent{};
        auto load =
            pool.running + pool.queued > 0 ? ToJson(LoadOf(pool, tasks[pool.name], services.clock.Now())) : Json();
        if (load != last.load) {
            if (load.is_null()) {
                services.cluster.Withdraw(LOAD_TOPIC, key);
            } else {
                services.cluster.Report(LOAD_TOPIC, key, load);
            }
        }
        if (pool.ended != last.ended) {
            histories[key] = Json::array();
        }
        current[key] = {std::move(load), pool.ended};
    }
    for (const auto &[dropped, last] : std::exchange(sent, std::move(current))) {
        services.cluster.Withdraw(LOAD_TOPIC, dropped);
        services.cluster.Withdraw(HISTORY_TOPIC, dropped);
    }
    if (histories.empty()) {
        return;
    }
    for (const auto &record : services.scheduler.History(REPORTED_TASKS)) {
        if (const auto history = histories.find(FoldCase(record.pool)); history != histories.end()) {
            history->second.push_back(ToJson(record));
        }
    }
    for (auto &[key, history] : histories) {
        services.cluster.Report(HISTORY_TOPIC, key, std::move(history));
    }
}

std::vector<PoolTotals> ReadPools(const PoolServices &services, const CatalogSnapshot &catalog,
                                  const std::stop_token &stop) {
    std::map<std::string, PoolStatus> statuses;
    for (auto &status : services.scheduler.Pools()) {
        const auto key = FoldCase(status.name);
        statuses[key] = std::move(status);
    }
    const auto now = services.clock.Now();
    ForEachLiveLoad(services.cluster, stop, [&](const NodeReport &report, const PoolLoad &load) {
        auto &total = statuses[report.key];
        total.running += load.running;
        total.used_slots += load.used_slots;
        total.queued += load.queued;
        total.oldest_wait = std::max(total.oldest_wait, now - load.waiting_since.value_or(now));
    });
    std::vector<PoolTotals> totals;
    for (const auto &[key, pool] : catalog.pools) {
        totals.push_back({pool, std::move(statuses[key])});
    }
    return totals;
}

std::vector<OnNode<TaskStatus>> ReadQueue(const PoolServices &services, const std::stop_token &stop,
                                          size_t max_waiting_per_pool) {
    std::vector<OnNode<TaskStatus>> tasks;
    for (auto &task : services.scheduler.Queue(max_waiting_per_pool)) {
        tasks.push_back({services.cluster.NodeId(), std::move(task)});
    }
    ForEachLiveLoad(services.cluster, stop, [&](const NodeReport &report, PoolLoad load) {
        size_t waiting = 0;
        for (auto &task : load.tasks) {
            if (task.started_at || waiting++ < max_waiting_per_pool) {
                tasks.push_back({report.node, std::move(task)});
            }
        }
    });
    std::ranges::stable_sort(tasks, {}, [](const auto &task) { return FoldCase(task.status.pool); });
    return tasks;
}

std::vector<OnNode<TaskRecord>> ReadHistory(const PoolServices &services, const std::stop_token &stop,
                                            size_t max_per_pool) {
    std::vector<OnNode<TaskRecord>> records;
    for (auto &record : services.scheduler.History(max_per_pool)) {
        records.push_back({services.cluster.NodeId(), std::move(record)});
    }
    ForEachReport(services.cluster.Reports(HISTORY_TOPIC, std::nullopt, stop), [&](const NodeReport &report) {
        auto ended = FromJson<std::vector<TaskRecord>>(report.body);
        for (auto &record : std::span(ended).last(std::min(ended.size(), max_per_pool))) {
            records.push_back({report.node, std::move(record)});
        }
    });
    std::ranges::stable_sort(records, {}, [](const auto &record) { return record.status.finished_at; });
    return records;
}

} // namespace stoker
