#include "executor/plugin/http/metrics.hpp"

#include "executor/plugin/http/status_snapshot.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <set>

namespace stoker {

namespace {

using Labels = std::vector<std::pair<std::string_view, std::string>>;

//! Collects samples in any order, and prints each family's together, as the format requires.
class Exposition {
public:
    template <class Number>
    void Gauge(std::string_view name, std::string_view help, const Labels &labels, Number value) {
        Add("gauge", name, help, labels, fmt::to_string(+value));
    }

    template <class Number>
    void Counter(std::string_view name, std::string_view help, const Labels &labels, Number value) {
        Add("counter", name, help, labels, fmt::to_string(value));
    }

    [[nodiscard]] std::string Text() const {
        std::string text;
        for (const auto &[name, family] : families) {
            text += family;
        }
        return text;
    }

private:
    void Add(std::string_view type, std::string_view name, std::string_view help, const Labels &labels,
             const std::string &value) {
        auto &family = families[name];
        if (family.empty()) {
            family = fmt::format("# HELP stoker_{0} {1}\n# TYPE stoker_{0} {2}\n", name, help, type);
        }
        std::string pairs;
        for (auto [label, text] : labels) {
            boost::replace_all(text, "\\", "\\\\");
            boost::replace_all(text, "\"", "\\\"");
            boost::replace_all(text, "\n", "\\n");
            pairs += fmt::format("{}{}=\"{}\"", pairs.empty() ? "{" : ",", label, text);
        }
        family += fmt::format("stoker_{}{}{} {}\n", name, pairs, pairs.empty() ? "" : "}", value);
    }

    std::map<std::string_view, std::string> families;
};

double Seconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

Labels With(Labels labels, const Labels &more) {
    labels.insert(labels.end(), more.begin(), more.end());
    return labels;
}

//! Each item's labels, in order. A database that is detached keeps its last alias, which another may have taken
//! since. Tables whose names are then equal also get the label `database_id`, since no series may come twice.
template <class Item, class GetTable>
std::vector<Labels> TableLabels(const std::vector<Item> &items, std::string_view noun, GetTable table_of) {
    std::vector<Labels> all;
    std::map<Labels, std::set<std::string>> databases;
    for (const auto &item : items) {
        const TableRef &table = table_of(item);
        all.push_back({{"database", table.database}, {"schema", table.schema}, {noun, table.name}});
        databases[all.back()].insert(table.database_id);
    }
    for (size_t index = 0; index < all.size(); index++) {
        if (databases[all[index]].size() > 1) {
            all[index].emplace_back("database_id", table_of(items[index]).database_id);
        }
    }
    return all;
}

void AddPool(Exposition &out, const PoolTotals &totals) {
    const auto &pool = totals.status;
    const Labels labels = {{"pool", totals.pool->name}};
    out.Gauge("pool_slots", "The limit in force.", labels, pool.slot_limit);
    out.Gauge("pool_used_slots", "Slots held by running tasks.", labels, pool.used_slots);
    out.Gauge("pool_running", "Tasks that are running.", labels, pool.running);
    out.Gauge("pool_queued", "Tasks that are waiting.", labels, pool.queued);
    out.Gauge("pool_oldest_wait_seconds", "The longest wait in the queue.", labels, Seconds(pool.oldest_wait));
    for (const auto outcome : TASK_OUTCOMES) {
        out.Counter("pool_tasks_total", "Tasks that have ended.",
                    With(labels, {{"outcome", std::string(ToString(outcome))}}),
                    pool.ended.at(static_cast<size_t>(outcome)));
    }
}

void AddView(Exposition &out, const ViewStatus &view, const Labels &labels, const std::string &node) {
    out.Gauge("view_staleness_seconds", "How long a refresh has been due and not done.", labels,
              Seconds(view.staleness));
    if (view.lag) {
        out.Gauge("view_lag_seconds", "The age of the oldest source commit that the rows do not reflect.", labels,
                  Seconds(*view.lag));
    }
    if (view.target_lag) {
        out.Gauge("view_target_lag_seconds", "Its TARGET_LAG.", labels, Seconds(*view.target_lag));
    }
    if (!view.method.empty()) {
        out.Gauge("view_incremental", "1 if the last refresh that wrote was incremental.", labels,
                  view.method == "incremental");
    }
    out.Gauge("view_failing", "1 if the last attempt failed.", labels, !view.exception.empty());
    if (view.last_success_time) {
        out.Gauge("view_last_success_timestamp_seconds", "When the last good refresh began.", labels,
                  Seconds(view.last_success_time->time_since_epoch()));
    }
    if (view.last_success_duration) {
        out.Gauge("view_last_success_duration_seconds", "How long the last good refresh took.", labels,
                  Seconds(*view.last_success_duration));
    }
    if (view.written_rows) {
        out.Gauge("view_written_rows", "Rows written by the last refresh that wrote.", labels, *view.written_rows);
    }
    if (view.node == node) {
        out.Counter("view_refreshes_total", "Refreshes since the view was created.", labels, view.refreshes);
        out.Counter("view_skips_total", "Refreshes skipped because nothing had changed.", labels, view.skips);
        out.Counter("view_failures_total", "Failed attempts.", labels, view.failures);
    }
}

void AddTask(Exposition &out, const ScheduledTaskStatus &status) {
    const auto &progress = status.task->progress;
    const Labels labels = {{"task", status.task->name}};
    out.Gauge("task_failing", "1 if the last run failed.", labels, !progress.error.empty());
    out.Gauge("task_overdue_seconds", "How long a run has been due and not done.", labels, Seconds(status.overdue));
    if (progress.last_success_time) {
        out.Gauge("task_last_success_timestamp_seconds", "When the last good run began.", labels,
                  Seconds(progress.last_success_time->time_since_epoch()));
    }
    out.Counter("task_runs_total", "Good runs since the task was created.", labels, progress.runs);
    out.Counter("task_failures_total", "Failed runs since the task was created.", labels, progress.failures);
}

void AddJob(Exposition &out, const JobStatus &status) {
    const auto &job = *status.job;
    const Labels labels = {{"job_id", fmt::to_string(job.id)},
                           {"job_type", std::string(job.Type())},
                           {"src_cluster_name", job.source.value_or("")},
                           {"dst_cluster_name", job.target}};
    out.Gauge("file_cache_warm_up_sync_job_info", "A live warm-up job.",
              With(labels, {{"sync_mode", std::string(ToString(job.mode))},
                            {"sync_event", job.mode == SyncMode::EVENT_DRIVEN ? "LOAD" : ""},
                            {"job_state", std::string(ToString(status.state))}}),
              1);
    out.Gauge("warm_up_job_failing", "1 if the job has an error.", labels, !status.error.empty());
    out.Gauge("warm_up_job_pending_bytes", "Bytes that are yet to be fetched.", labels, status.pending_bytes);
    out.Gauge("warm_up_job_skipped_bytes", "Bytes that did not fit in the cache.", labels, status.skipped_bytes);
    out.Gauge("warm_up_job_skipped_commits", "Commits by other groups.", labels, status.skipped_commits);
    if (!status.sync_stats) {
        return;
    }
    out.Gauge("file_cache_warm_up_sync_job_trigger_gap_ms", "How long the slowest node has been behind.", labels,
              std::chrono::ceil<std::chrono::milliseconds>(status.sync_stats->trigger_gap).count());
    for (size_t index = 0; index < SYNC_WINDOWS.size(); index++) {
        const auto &tallies = status.sync_stats->windows.at(index);
        for (const auto &[side, files] : {std::pair("src", tallies.requested), std::pair("dst", tallies.finished)}) {
            out.Gauge("file_cache_warm_up_sync_job_size_bytes", "Bytes requested (src) or finished (dst) lately.",
                      With(labels, {{"side", side}, {"window", std::string(SYNC_WINDOWS.at(index).name)}}),
                      files.SizeBytes());
        }
    }
}

void AddCache(Exposition &out, const std::string &group, const CacheStats &cache) {
    const Labels labels = {{"compute_group", group}};
    out.Gauge("cache_size_bytes", "The cap.", labels, cache.capacity_bytes);
    out.Gauge("cache_cached_bytes", "Bytes in this process's cache directory.", labels, cache.cached_bytes);
    out.Gauge("cache_failing", "1 if the last write to the cache failed.", labels, !cache.error.empty());
    out.Counter("cache_hit_bytes_total", "Bytes that queries found in the cache.", labels, cache.hit_bytes);
    out.Counter("cache_miss_bytes_total", "Bytes that queries did not find.", labels, cache.miss_bytes);
    out.Counter("cache_warmed_bytes_total", "Bytes fetched by warm-up.", labels, cache.warmed_bytes);
    out.Counter("cache_evicted_bytes_total", "Bytes evicted.", labels, cache.evicted_bytes);
    out.Counter("cache_corrupt_blocks_total", "Blocks that failed their checksum.", labels, cache.corrupt_blocks);
}

void AddLookup(Exposition &out, const LookupIndexStatus &index, const Labels &labels) {
    out.Gauge("lookup_lag_seconds", "How long a newer snapshot has been known.", labels, Seconds(index.lag));
    out.Gauge("lookup_disk_bytes", "Bytes of lookup files.", labels, index.disk_bytes);
    out.Gauge("lookup_memory_bytes", "Bytes held in memory.", labels, index.memory_bytes);
    out.Gauge("lookup_failing", "1 if the index has an error.", labels, !index.error.empty());
    out.Counter("lookup_probes_total", "Keys looked up.", labels, index.probes);
    out.Counter("lookup_hits_total", "Keys found.", labels, index.hits);
    out.Counter("lookup_fallback_scans_total", "Plain queries that scanned after all.", labels, index.fallback_scans);
    out.Counter("lookup_blocking_builds_total", "Files built while a query waited.", labels, index.blocking_builds);
    out.Counter("lookup_background_builds_total", "Files built in the pool.", labels, index.background_builds);
}

} // namespace

std::string RenderMetrics(const StatusSnapshot &status) {
    Exposition out;
    out.Gauge("build_info", "The version of Stoker.", {{"version", STOKER_VERSION}}, 1);
    out.Gauge("ready", "1 if /ready answers 200.", {}, status.not_ready.empty());
    out.Gauge("store_up", "1 if the definitions can be read.", {}, status.store_error.empty());
    std::map<std::string, int> live_nodes;
    for (const auto &node : status.nodes) {
        live_nodes[node.compute_group] += node.alive ? 1 : 0;
    }
    for (const auto &group : status.warm_up.groups) {
        out.Gauge("compute_group_live_nodes", "Live processes that serve the group.",
                  {{"compute_group", group.group->name}}, live_nodes[group.group->ActiveKey()]);
    }
    for (const auto &pool : status.pools) {
        AddPool(out, pool);
    }
    const auto view_labels = TableLabels(status.views, "view", [](const auto &view) { return view.view; });
    for (size_t index = 0; index < status.views.size(); index++) {
        AddView(out, status.views[index], view_labels[index], status.node);
    }
    for (const auto &task : status.tasks) {
        AddTask(out, task);
    }
    for (const auto &job : status.warm_up.jobs) {
        if (job.job->IsLive()) {
            AddJob(out, job);
        }
    }
    for (const auto &[group, cache] : status.caches) {
        AddCache(out, group, cache);
    }
    const auto lookup_labels =
        TableLabels(status.lookups, "table", [](const auto &lookup) { return lookup.definition.table; });
    for (size_t index = 0; index < status.lookups.size(); index++) {
        const auto &name = status.lookups[index].definition.name;
        AddLookup(out, status.lookups[index],
                  name.empty() ? lookup_labels[index] : With(lookup_labels[index], {{"index", name}}));
    }
    return out.Text();
}

} // namespace stoker
