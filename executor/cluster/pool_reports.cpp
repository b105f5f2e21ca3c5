#include "executor/cluster/pool_reports.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"

#include <algorithm>

namespace stoker {

namespace {

using nlohmann::json;

constexpr const char *LOAD_TOPIC = "pool_load";
constexpr const char *HISTORY_TOPIC = "pool_history";
constexpr Duration REPORT_INTERVAL = std::chrono::milliseconds(500);

json TimeJson(const std::optional<TimePoint> &time) {
    return time ? json(time->time_since_epoch().count()) : json();
}

std::optional<TimePoint> ReadTime(const json &time) {
    return time.is_null() ? std::nullopt : std::optional(TimePoint(Duration(time.get<int64_t>())));
}

json TaskJson(const TaskStatus &task) {
    return {{"pool", task.pool},
            {"kind", task.kind},
            {"target", task.target},
            {"slots", task.slots},
            {"priority", task.priority},
            {"queued_at", TimeJson(task.queued_at)},
            {"started_at", TimeJson(task.started_at)}};
}

TaskStatus ReadTask(const json &task) {
    return {.pool = task.at("pool"),
            .kind = task.at("kind"),
            .target = task.at("target"),
            .slots = task.at("slots"),
            .priority = task.at("priority"),
            .queued_at = ReadTime(task.at("queued_at")).value(),
            .started_at = ReadTime(task.at("started_at"))};
}

json RecordJson(const TaskRecord &record) {
    return {{"pool", record.pool},
            {"kind", record.kind},
            {"target", record.target},
            {"outcome", ToString(record.outcome)},
            {"queued_at", TimeJson(record.queued_at)},
            {"started_at", TimeJson(record.started_at)},
            {"finished_at", TimeJson(record.finished_at)},
            {"error", record.error}};
}

TaskRecord ReadRecord(const json &record) {
    const auto outcome = std::ranges::find(TASK_OUTCOMES, record.at("outcome").get<std::string>(),
                                           [](TaskOutcome known) { return ToString(known); });
    return {.pool = record.at("pool"),
            .kind = record.at("kind"),
            .target = record.at("target"),
            .outcome = outcome == TASK_OUTCOMES.end() ? TaskOutcome::FAILED : *outcome,
            .queued_at = ReadTime(record.at("queued_at")).value(),
            .started_at = ReadTime(record.at("started_at")),
            .finished_at = ReadTime(record.at("finished_at")).value(),
            .error = record.at("error")};
}

json LoadJson(const PoolStatus &pool, json tasks, TimePoint now) {
    // A time, rounded, in place of an age: a queue that stands still then needs no new report.
    const auto since = std::chrono::floor<std::chrono::milliseconds>(now - pool.oldest_wait);
    return {{"running", pool.running},
            {"used_slots", pool.used_slots},
            {"queued", pool.queued},
            {"waiting_since", pool.queued > 0 ? TimeJson(since) : json()},
            {"tasks", std::move(tasks)}};
}

void AddLoad(const json &load, TimePoint now, PoolStatus &total) {
    total.running += load.at("running").get<uint64_t>();
    total.used_slots += load.at("used_slots").get<uint64_t>();
    total.queued += load.at("queued").get<uint64_t>();
    total.oldest_wait = std::max(total.oldest_wait, now - ReadTime(load.at("waiting_since")).value_or(now));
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
    std::map<std::string, json> tasks;
    for (const auto &task : services.scheduler.Queue(REPORTED_TASKS)) {
        tasks[task.pool].push_back(TaskJson(task));
    }
    std::map<std::string, Sent> current;
    std::map<std::string, json> histories;
    for (const auto &pool : services.scheduler.Pools()) {
        const auto key = FoldCase(pool.name);
        auto before = sent.extract(key);
        const auto last = before ? std::move(before.mapped()) : Sent{};
        auto load = pool.running + pool.queued > 0 ? LoadJson(pool, tasks[pool.name], services.clock.Now()) : json();
        if (load != last.load) {
            if (load.is_null()) {
                services.cluster.Withdraw(LOAD_TOPIC, key);
            } else {
                services.cluster.Report(LOAD_TOPIC, key, load);
            }
        }
        if (pool.ended != last.ended) {
            histories[key] = json::array();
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
            history->second.push_back(RecordJson(record));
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
    for (const auto &report : services.cluster.Reports(LOAD_TOPIC, std::nullopt, stop)) {
        if (report.alive) {
            AddLoad(report.body, services.clock.Now(), statuses[report.key]);
        }
    }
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
    for (const auto &report : services.cluster.Reports(LOAD_TOPIC, std::nullopt, stop)) {
        if (!report.alive) {
            continue;
        }
        size_t waiting = 0;
        for (const auto &reported : report.body.at("tasks")) {
            if (auto task = ReadTask(reported); task.started_at || waiting++ < max_waiting_per_pool) {
                tasks.push_back({report.node, std::move(task)});
            }
        }
    }
    std::ranges::stable_sort(tasks, {}, [](const auto &task) { return FoldCase(task.status.pool); });
    return tasks;
}

std::vector<OnNode<TaskRecord>> ReadHistory(const PoolServices &services, const std::stop_token &stop,
                                            size_t max_per_pool) {
    std::vector<OnNode<TaskRecord>> records;
    for (auto &record : services.scheduler.History(max_per_pool)) {
        records.push_back({services.cluster.NodeId(), std::move(record)});
    }
    for (const auto &report : services.cluster.Reports(HISTORY_TOPIC, std::nullopt, stop)) {
        const auto count = report.body.size();
        for (auto index = count - std::min(count, max_per_pool); index < count; index++) {
            records.push_back({report.node, ReadRecord(report.body.at(index))});
        }
    }
    std::ranges::stable_sort(records, {}, [](const auto &record) { return record.status.finished_at; });
    return records;
}

} // namespace stoker
