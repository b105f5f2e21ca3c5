#include "executor/plugin/http/status_json.hpp"

#include "common/sql_text.hpp"

#include <algorithm>

namespace stoker {

namespace {

using nlohmann::json;

//! More than this is of no use on one page. The system tables have them all.
constexpr size_t MAX_SHOWN = 120;

int64_t Milliseconds(Duration duration) {
    return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

json TimeOr(const std::optional<TimePoint> &time, const json &otherwise = nullptr) {
    return time ? json(Milliseconds(time->time_since_epoch())) : otherwise;
}

template <class Value>
json OrNull(const std::optional<Value> &value) {
    return value ? json(*value) : json();
}

//! The items with the highest `urgency`, in their own order among equals.
template <class Item, class Urgency>
json Shortlist(const std::vector<Item> &items, Urgency urgency, json (*render)(const Item &)) {
    std::vector<const Item *> ranked;
    ranked.reserve(items.size());
    for (const auto &item : items) {
        ranked.push_back(&item);
    }
    std::ranges::stable_sort(ranked, std::greater(), [&](const Item *item) { return urgency(*item); });
    auto shown = json::array();
    for (size_t index = 0; index < std::min(ranked.size(), MAX_SHOWN); index++) {
        shown.push_back(render(*ranked[index]));
    }
    return {{"shown", std::move(shown)}, {"total", items.size()}};
}

json PoolJson(const PoolTotals &totals) {
    const auto &[pool, status] = totals;
    return {{"key", pool->Key()},
            {"name", pool->name},
            {"limit", status.slot_limit},
            {"used_slots", status.used_slots},
            {"queued", status.queued},
            {"oldest_wait_ms", Milliseconds(status.oldest_wait)},
            {"peak_hours", pool->peak ? pool->peak->hours.ToString() : ""}};
}

json ViewJson(const ViewStatus &view) {
    auto parents = json::array();
    for (const auto &parent : view.parents) {
        parents.push_back(parent.Key());
    }
    return {{"key", view.view.Key()},
            {"name", view.view.name},
            {"full_name", view.view.Display()},
            {"pool", view.pool},
            {"trigger", view.trigger},
            {"parents", std::move(parents)},
            {"status", ToString(view.activity)},
            {"waiting_for", view.waiting_for},
            {"last_success", TimeOr(view.last_success_time)},
            {"staleness_ms", Milliseconds(view.staleness)},
            {"lag_ms", view.lag ? json(Milliseconds(*view.lag)) : json()},
            {"method", view.method},
            {"method_reason", view.method_reason},
            {"progress", OrNull(view.progress)},
            {"error", view.exception}};
}

json TaskJson(const ScheduledTaskStatus &status) {
    const auto &task = *status.task;
    return {{"name", task.name},
            {"schedule", task.schedule.ToSql()},
            {"status", status.status},
            {"waiting_for", status.waiting_for},
            {"last_success", TimeOr(task.progress.last_success_time)},
            {"error", task.progress.error}};
}

json JobJson(const JobStatus &status) {
    const auto &job = *status.job;
    const auto &stats = status.sync_stats;
    return {{"id", job.id},
            {"source", OrNull(job.source)},
            {"target", job.target},
            {"mode", SyncModeText(job)},
            {"type", job.Type()},
            {"state", ToString(status.state)},
            {"is_live", job.IsLive()},
            {"lag_ms", stats ? json(Milliseconds(stats->trigger_gap)) : json()},
            {"pending_bytes", status.pending_bytes},
            {"skipped_bytes", status.skipped_bytes},
            {"last_hour_bytes", stats ? json(stats->windows.back().finished.SizeBytes()) : json()},
            {"finished_files", status.finished_files},
            {"all_files", status.all_files},
            {"error", status.error}};
}

json GroupJson(const GroupStatus &status) {
    const auto &group = *status.group;
    return {{"key", group.Key()},
            {"name", group.name},
            {"active", group.members ? json(group.members->active) : json()},
            {"standby", group.members ? json(group.members->standby) : json()},
            {"size_bytes", group.cache_size_bytes},
            {"cached_bytes", status.cached_bytes},
            {"hit_bytes", status.hit_bytes},
            {"miss_bytes", status.miss_bytes},
            {"warmed_bytes", status.warmed_bytes},
            {"evicted_bytes", status.evicted_bytes},
            {"error", status.error}};
}

json LookupJson(const LookupIndexStatus &index) {
    const auto &name = index.definition.name;
    return {{"name", index.definition.table.Display() + (name.empty() ? "" : " (" + name + ")")},
            {"lag_ms", Milliseconds(index.lag)},
            {"disk_bytes", index.disk_bytes},
            {"probes", index.probes},
            {"hits", index.hits},
            {"error", index.error}};
}

json RunsJson(const std::vector<OnNode<TaskStatus>> &running, const std::vector<OnNode<TaskRecord>> &history) {
    auto runs = json::array();
    const auto add = [&](const auto &task, std::string_view outcome, const std::optional<TimePoint> &end) {
        if (task.started_at) {
            runs.push_back({{"pool", FoldCase(task.pool)},
                            {"what", task.kind + " " + task.target},
                            {"outcome", outcome},
                            {"start", TimeOr(task.started_at)},
                            {"end", TimeOr(end)}});
        }
    };
    for (const auto &[node, record] : history) {
        add(record, ToString(record.outcome), record.finished_at);
    }
    for (const auto &[node, task] : running) {
        add(task, "running", std::nullopt);
    }
    return runs;
}

json WindowsJson(const SyncStats &stats, KindTallies SyncTallies::*stage) {
    json result;
    for (size_t index = 0; index < SYNC_WINDOWS.size(); index++) {
        const std::string window(SYNC_WINDOWS.at(index).name);
        const auto &kinds = stats.windows.at(index).*stage;
        for (const auto &[kind, files] : {std::pair("seg", kinds.data_files), std::pair("idx", kinds.delete_files)}) {
            result[kind]["num"][window] = files.count;
            result[kind]["size"][window] = files.size_bytes;
        }
    }
    return result;
}

} // namespace

json EventDrivenStatsJson(const WarmUpStatus &status) {
    auto data = json::array();
    for (const auto &job : status.jobs) {
        if (const auto &stats = job.sync_stats; stats && job.job->IsLive()) {
            data.push_back({{"job_id", job.job->id},
                            {"requested", WindowsJson(*stats, &SyncTallies::requested)},
                            {"finish", WindowsJson(*stats, &SyncTallies::finished)},
                            {"fail", WindowsJson(*stats, &SyncTallies::failed)},
                            {"last_trigger_ts", TimeOr(stats->last_trigger, 0)},
                            {"last_finish_ts", TimeOr(stats->last_finish, 0)},
                            {"progress_trigger_ts", TimeOr(stats->progress_trigger, 0)}});
        }
    }
    return {{"code", 0}, {"data", std::move(data)}};
}

json PageJson(const StatusSnapshot &status, const std::vector<OnNode<TaskStatus>> &running,
              const std::vector<OnNode<TaskRecord>> &history) {
    std::map<std::string, int> live_by_group;
    std::map<std::string, bool> is_alive;
    for (const auto &node : status.nodes) {
        live_by_group[node.compute_group] += node.alive ? 1 : 0;
        is_alive[node.node] |= node.alive;
    }
    const auto has_error = [](const auto &item) { return !item.error.empty(); };
    const auto is_backed_up = [](const PoolTotals &pool) { return pool.status.oldest_wait > std::chrono::minutes(1); };
    const auto view_urgency = [](const ViewStatus &view) { return std::pair(!view.exception.empty(), view.staleness); };
    const auto job_urgency = [](const JobStatus &job) { return job.job->IsLive() ? 1 + !job.error.empty() : 0; };
    const auto is_failing_task = [](const ScheduledTaskStatus &task) { return !task.task->progress.error.empty(); };
    const auto is_failing_view = [](const ViewStatus &view) { return !view.exception.empty(); };
    return {{"now", TimeOr(status.now)},
            {"version", STOKER_VERSION},
            {"node", status.node},
            {"store_error", status.store_error},
            {"not_ready", status.not_ready},
            {"nodes", is_alive},
            {"live_nodes_by_group", live_by_group},
            {"pools", Shortlist(status.pools, is_backed_up, PoolJson)},
            {"runs", RunsJson(running, history)},
            {"views", Shortlist(status.views, view_urgency, ViewJson)},
            {"failing_views", std::ranges::count_if(status.views, is_failing_view)},
            {"tasks", Shortlist(status.tasks, is_failing_task, TaskJson)},
            {"jobs", Shortlist(status.warm_up.jobs, job_urgency, JobJson)},
            {"groups", Shortlist(status.warm_up.groups, has_error, GroupJson)},
            {"lookups", Shortlist(status.lookups, has_error, LookupJson)}};
}

} // namespace stoker
