#include "executor/warmup/job_summary.hpp"

#include "catalog/catalog_snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

void KeepEarliest(std::optional<TimePoint> &earliest, const std::optional<TimePoint> &time) {
    if (time && (!earliest || *time < *earliest)) {
        earliest = time;
    }
}

const JobProgress *ProgressOf(const NodeProgress &node, int64_t job, const std::string &group) {
    const auto groups = node.jobs.find(job);
    return groups != node.jobs.end() && groups->second.contains(group) ? &groups->second.at(group) : nullptr;
}

//! Negative if the backfill has not ended.
std::optional<SnapshotId> WarmThrough(const Participant &participant) {
    if (!participant.progress || !participant.progress->settled) {
        return -1;
    }
    std::optional<SnapshotId> lowest;
    for (const auto &lake : participant.progress->lakes) {
        const auto owed = participant.progress->oldest_owed.find(lake);
        const auto cursor = participant.node->cursor.find(lake);
        SnapshotId through = cursor == participant.node->cursor.end() ? -1 : cursor->second;
        if (owed != participant.progress->oldest_owed.end()) {
            through = std::min(through, owed->second - 1);
        }
        lowest = std::min(lowest.value_or(through), through);
    }
    return lowest;
}

std::optional<TimePoint> BehindSince(const JobDefinition &job, const Participant &participant,
                                     const LakeStates &lakes) {
    if (!participant.progress) {
        return job.created_at;
    }
    std::optional<TimePoint> since = participant.progress->behind_since;
    // A process that is frozen or cut off reports nothing, so look for a commit that it has not seen.
    for (const auto &id : participant.progress->lakes) {
        const auto *lake = lakes.Find(id);
        const auto cursor = participant.node->cursor.find(id);
        if (lake && cursor != participant.node->cursor.end()) {
            if (const auto unseen = (*lake)->commits.LowerBound(cursor->second + 1); unseen != (*lake)->commits.end()) {
                KeepEarliest(since, unseen->second.time);
            }
        }
    }
    return since;
}

SyncStats SyncStatsOf(const JobDefinition &job, const std::vector<Participant> &participants,
                      const ClusterProgress &cluster, const LakeStates &lakes, TimePoint now) {
    SyncStats stats;
    std::optional<TimePoint> behind_since;
    if (participants.empty()) {
        const auto seen = cluster.last_seen.find(job.target);
        behind_since = std::max(job.created_at, seen == cluster.last_seen.end() ? job.created_at : seen->second);
    }
    for (const auto &participant : participants) {
        KeepEarliest(behind_since, BehindSince(job, participant, lakes));
        if (const JobProgress *progress = participant.progress) {
            progress->counters.AddTo(stats, now);
            stats.last_trigger = std::max(stats.last_trigger, progress->last_trigger);
            stats.last_finish = std::max(stats.last_finish, progress->last_finish);
        }
    }
    stats.progress_trigger = stats.last_trigger;
    if (behind_since && job.IsLive()) {
        stats.progress_trigger = behind_since;
        stats.trigger_gap = std::max(now - *behind_since, Duration(1));
    }
    return stats;
}

void AddProgress(const Participant &participant, JobStatus &status) {
    const JobProgress &progress = *participant.progress;
    if (progress.running || (status.job->mode == SyncMode::ONCE && progress.started_at)) {
        status.state = JobState::RUNNING;
    }
    status.started_at = std::max(status.started_at, progress.started_at);
    if (status.job->mode == SyncMode::PERIODIC) {
        status.finished_at = std::max(status.finished_at, progress.finished_at);
    }
    status.finished_files += progress.finished_files;
    status.all_files += progress.all_files;
    status.pending_bytes += progress.pending_bytes;
    status.skipped_bytes += progress.skipped_bytes;
    // Every node sees the same commits.
    status.skipped_commits = std::max(status.skipped_commits, progress.skipped_commits);
    if (status.error.empty() && !progress.error.empty()) {
        status.error = participant.Says(progress.error);
    }
}

void ApplyEnd(const JobEnd &end, JobStatus &status) {
    status.state = end.state;
    status.finished_at = end.time;
    status.error = end.message;
    status.pending_bytes = 0;
    if (end.state != JobState::CANCELLED) {
        status.started_at = end.started_at;
        status.finished_files = end.finished_files;
        status.all_files = end.all_files;
        status.skipped_bytes = end.skipped_bytes;
    }
}

} // namespace

std::vector<std::string> GroupsWarmedBy(const JobDefinition &job, const CatalogSnapshot &catalog) {
    for (const auto &[key, group] : catalog.groups) {
        if (group->members && group->members->active == job.target) {
            return {job.target, group->members->standby};
        }
    }
    return {job.target};
}

std::string Participant::Says(const std::string &text) const {
    return node->node.empty() ? text : fmt::format("on node {}: {}", node->node, text);
}

std::vector<Participant> ParticipantsIn(const ClusterProgress &cluster, int64_t job, const std::string &group) {
    std::vector<Participant> participants;
    for (const auto &node : cluster.nodes) {
        if (node.served_groups.contains(group) && !node.idle_groups.contains(group)) {
            participants.push_back({&node, ProgressOf(node, job, group)});
        }
    }
    return participants;
}

std::string WhyUnattended(const ClusterProgress &cluster, const std::string &group) {
    for (const auto &node : cluster.nodes) {
        if (node.served_groups.contains(group) && node.idle_groups.contains(group)) {
            return Participant{&node}.Says(node.idle_groups.at(group));
        }
    }
    return fmt::format("compute group \"{}\" has no live node", group);
}

std::string NoRoomText(uint64_t skipped_bytes, const std::string &group) {
    return fmt::format("{} bytes did not fit in the cache of compute group \"{}\". Raise its CACHE_SIZE", skipped_bytes,
                       group);
}

JobStatus Summarize(const std::shared_ptr<const JobDefinition> &job, const ClusterProgress &cluster,
                    const LakeStates &lakes, TimePoint now) {
    JobStatus status{.job = job};
    const auto participants = ParticipantsIn(cluster, job->id, job->target);
    std::optional<SnapshotId> warm_through;
    for (const auto &participant : participants) {
        if (participant.progress) {
            AddProgress(participant, status);
        }
        if (const auto through = WarmThrough(participant)) {
            warm_through = std::min(warm_through.value_or(*through), *through);
        }
    }
    if (participants.empty()) {
        status.error = WhyUnattended(cluster, job->target);
    } else if (status.error.empty() && status.skipped_bytes > 0) {
        status.error = NoRoomText(status.skipped_bytes, job->target);
    }
    if (job->mode == SyncMode::EVENT_DRIVEN) {
        status.sync_stats = SyncStatsOf(*job, participants, cluster, lakes, now);
        status.warm_through_snapshot = job->IsLive() && warm_through >= 0 ? warm_through : std::nullopt;
    }
    if (job->end) {
        ApplyEnd(*job->end, status);
    }
    return status;
}

std::optional<JobEnd> Conclusion(const std::shared_ptr<const JobDefinition> &job, const CatalogSnapshot &catalog,
                                 const ClusterProgress &cluster, TimePoint now) {
    bool failed = false;
    for (const auto &group : GroupsWarmedBy(*job, catalog)) {
        const bool is_target = group == job->target;
        const auto participants = ParticipantsIn(cluster, job->id, group);
        if (is_target && participants.empty()) {
            return std::nullopt;
        }
        for (const auto &[node, progress] : participants) {
            // A standby that is stuck does not keep the job from ending.
            if (!progress || (!progress->settled && (is_target || !progress->fails_wait))) {
                return std::nullopt;
            }
            failed = failed || (is_target && progress->failed);
        }
    }
    const JobStatus status = Summarize(job, cluster, {}, now);
    return JobEnd{.state = failed ? JobState::FAILED : JobState::FINISHED,
                  .time = now,
                  .message = status.error,
                  .started_at = status.started_at,
                  .finished_files = status.finished_files,
                  .all_files = status.all_files,
                  .skipped_bytes = status.skipped_bytes};
}

} // namespace stoker
