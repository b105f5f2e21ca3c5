#include "executor/warmup/progress_board.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/cluster/report_reading.hpp"

namespace stoker {
namespace {

constexpr const char *NODE_TOPIC = "warm_up_node";
constexpr const char *JOB_TOPIC = "warm_up_job";

} // namespace

BOOST_DESCRIBE_STRUCT(CacheStats, (),
                      (cached_bytes, hit_bytes, miss_bytes, warmed_bytes, evicted_bytes, corrupt_blocks, error))
// The jobs are reported one by one, and the groups that a node serves are known from its membership.
BOOST_DESCRIBE_STRUCT(NodeProgress, (), (cursor, idle_groups, caches))

void ProgressBoard::Post(int64_t job, const std::string &group, JobProgress progress) {
    const Lock lock(mutex);
    local.jobs[job][group] = std::move(progress);
    ReportJob(job);
}

void ProgressBoard::Erase(int64_t job, const std::string &group) {
    const Lock lock(mutex);
    local.jobs[job].erase(group);
    ReportJob(job);
}

void ProgressBoard::Retire(int64_t job) {
    cluster.Withdraw(JOB_TOPIC, std::to_string(job));
}

void ProgressBoard::Forget(int64_t job) {
    const Lock lock(mutex);
    local.jobs.erase(job);
}

void ProgressBoard::SetCursor(LakeCursor cursor) {
    const Lock lock(mutex);
    if (cursor != local.cursor) {
        local.cursor = std::move(cursor);
        ReportNode();
    }
}

void ProgressBoard::SetIdleGroups(std::map<std::string, std::string> idle_groups) {
    const Lock lock(mutex);
    if (idle_groups != local.idle_groups) {
        local.idle_groups = std::move(idle_groups);
        ReportNode();
    }
}

void ProgressBoard::ReportCaches(GroupStats caches) {
    const Lock lock(mutex);
    local.caches = std::move(caches);
    ReportNode();
}

LakeCursor ProgressBoard::Cursor() const {
    const Lock lock(mutex);
    return local.cursor;
}

ClusterProgress ProgressBoard::Read(std::optional<int64_t> job, const CatalogSnapshot &catalog,
                                    const std::stop_token &stop) const {
    ClusterProgress progress;
    NodeProgress &ours = progress.nodes.emplace_back();
    {
        const Lock lock(mutex);
        ours.cursor = local.cursor;
        ours.idle_groups = local.idle_groups;
        if (!job) {
            ours.jobs = local.jobs;
        } else if (const auto found = local.jobs.find(*job); found != local.jobs.end()) {
            ours.jobs.insert(*found);
        }
    }
    for (const auto &[group, definition] : catalog.groups) {
        if (cluster.ServesGroup(group)) {
            ours.served_groups.insert(group);
        }
    }
    if (cluster.IsShared()) {
        ReadOthers(job, progress, stop);
    }
    return progress;
}

bool ProgressBoard::IsReady(int64_t job, const std::string &group) const {
    const Lock lock(mutex);
    const auto found = local.jobs.find(job);
    return local.idle_groups.contains(group) ||
           (found != local.jobs.end() && found->second.contains(group) && found->second.at(group).ready);
}

uint64_t ProgressBoard::Version() const {
    const Lock lock(mutex);
    return version;
}

void ProgressBoard::Touch() {
    const Lock lock(mutex);
    Changed();
}

void ProgressBoard::WaitForChange(uint64_t seen_version, Duration patience, const std::stop_token &stop) const {
    Lock lock(mutex);
    changed.wait_for(lock, stop, patience, [&]() STOKER_REQUIRES(mutex) { return version != seen_version; });
}

void ProgressBoard::ReportJob(int64_t job) {
    if (cluster.IsShared()) {
        cluster.Report(JOB_TOPIC, std::to_string(job), ToJson(local.jobs[job]));
    }
    Changed();
}

void ProgressBoard::ReportNode() {
    if (cluster.IsShared()) {
        cluster.Report(NODE_TOPIC, "node", ToJson(local));
    }
    Changed();
}

void ProgressBoard::Changed() {
    version++;
    changed.notify_all();
}

void ProgressBoard::ReadOthers(std::optional<int64_t> job, ClusterProgress &progress,
                               const std::stop_token &stop) const {
    std::map<std::string, NodeProgress> others;
    for (const auto &node : cluster.Nodes(stop)) {
        if (!node.alive) {
            auto &last_seen = progress.last_seen[node.compute_group];
            last_seen = std::max(last_seen, node.last_seen);
        } else if (node.node != cluster.NodeId()) {
            others[node.node].served_groups.insert(node.compute_group);
        }
    }
    // Cursors are read before jobs, as they are posted after them.
    ForEachReport(cluster.Reports(NODE_TOPIC, std::nullopt, stop), [&](const NodeReport &report) {
        if (const auto node = others.find(report.node); node != others.end()) {
            auto read = node->second;
            ReadJson(report.body, read);
            node->second = std::move(read);
        }
    });
    const auto key = job ? std::optional(std::to_string(*job)) : std::nullopt;
    ForEachReport(cluster.Reports(JOB_TOPIC, key, stop), [&](const NodeReport &report) {
        if (const auto node = others.find(report.node); node != others.end()) {
            auto &jobs = node->second.jobs;
            jobs.insert_or_assign(std::stoll(report.key),
                                  FromJson<decltype(NodeProgress::jobs)::mapped_type>(report.body));
        }
    });
    for (auto &[name, node] : others) {
        node.node = name;
        progress.nodes.push_back(std::move(node));
    }
}

} // namespace stoker
