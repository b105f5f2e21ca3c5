#include "executor/warmup/job_watcher.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/store/store.hpp"
#include "executor/warmup/job_summary.hpp"
#include "executor/warmup/local_jobs.hpp"

#include <boost/scope/scope_exit.hpp>

namespace stoker {
namespace {

constexpr const char *WAIT_TOPIC = "warm_up_wait";
constexpr Duration POLL_INTERVAL = std::chrono::milliseconds(100);

bool IsLiveOneTimeJob(const JobDefinition &job) {
    return job.IsLive() && job.mode == SyncMode::ONCE;
}

//! A job's work for one group.
struct Share {
    std::shared_ptr<const JobDefinition> job;
    std::string group;
    //! False for a standby's copy of a job: the wait gives it time, but does not fail for it.
    bool is_required = true;
};

//! What a wait on `job` covers. A virtual group's load job also answers for all that its standby copies.
std::vector<Share> SharesOf(const std::shared_ptr<const JobDefinition> &job, const CatalogSnapshot &catalog) {
    std::vector<Share> shares;
    for (auto &group : GroupsWarmedBy(*job, catalog)) {
        const bool is_target = group == job->target;
        shares.push_back({job, std::move(group), is_target});
    }
    if (job->owner && job->mode == SyncMode::EVENT_DRIVEN) {
        for (const auto &[key, other] : catalog.jobs) {
            if (other->IsLive() && other->target == job->source) {
                shares.push_back({other, job->target, true});
            }
        }
    }
    return shares;
}

//! One WAIT statement's view of the cluster, from one reading to the next.
class WaitState {
public:
    explicit WaitState(const Scheduler &scheduler) : scheduler(scheduler) {}

    //! The answers must be no newer than the reading.
    void Take(const std::vector<MailAnswer> &answers, ClusterProgress reading) {
        cluster = std::move(reading);
        pending_bytes = 0;
        goals.try_emplace(cluster.nodes.front().node, cluster.nodes.front().cursor);
        for (const auto &answer : answers) {
            goals.try_emplace(answer.node, FromJson<LakeCursor>(answer.body));
        }
    }

    //! Throws if it never will be.
    bool IsWarm(const Share &share, int64_t awaited_job) {
        const auto fail = [&](const std::string &reason) {
            if (share.is_required) {
                throw SqlError("warm-up job {} is not warm: {}", awaited_job, reason);
            }
        };
        const auto participants = ParticipantsIn(cluster, share.job->id, share.group);
        if (participants.empty()) {
            fail(WhyUnattended(cluster, share.group));
        }
        bool is_warm = true;
        uint64_t skipped_bytes = 0;
        for (const auto &participant : participants) {
            const JobProgress *progress = participant.progress;
            if (!progress || !goals.contains(participant.node->node)) {
                is_warm = false;
                continue;
            }
            const Standing standing = StandingOf(*share.job, participant);
            pending_bytes += progress->pending_bytes;
            if (progress->fails_wait || (progress->failed && standing != Standing::WORKING)) {
                fail(participant.Says(progress->error));
            } else if (standing == Standing::OUT_OF_ROOM) {
                skipped_bytes += progress->skipped_bytes;
            } else if (standing == Standing::WORKING) {
                const auto held = scheduler.HoldReason(share.job->pool);
                is_warm = is_warm && held.has_value();
                if (held) {
                    fail(*held);
                }
            }
        }
        if (is_warm && skipped_bytes > 0) {
            fail(NoRoomText(skipped_bytes, share.group));
        }
        return is_warm;
    }

    //! From 0 to 1, over the shares asked about since the last reading.
    double Progress() {
        most_pending_bytes = std::max(most_pending_bytes, pending_bytes);
        return most_pending_bytes == 0
                   ? -1
                   : 1 - static_cast<double>(pending_bytes) / static_cast<double>(most_pending_bytes);
    }

private:
    enum class Standing { WORKING, OUT_OF_ROOM, WARM };

    [[nodiscard]] Standing StandingOf(const JobDefinition &job, const Participant &participant) const {
        const JobProgress &progress = *participant.progress;
        if (!progress.settled) {
            return Standing::WORKING;
        }
        if (job.mode != SyncMode::EVENT_DRIVEN) {
            return progress.skipped_bytes > 0 ? Standing::OUT_OF_ROOM : Standing::WARM;
        }
        const auto &goal = goals.at(participant.node->node);
        const auto reaches_goal = [&](const auto &owed) {
            return goal.contains(owed.first) && owed.second <= goal.at(owed.first);
        };
        if (std::ranges::any_of(progress.oldest_pending, reaches_goal)) {
            return Standing::WORKING;
        }
        return std::ranges::any_of(progress.oldest_owed, reaches_goal) ? Standing::OUT_OF_ROOM : Standing::WARM;
    }

    const Scheduler &scheduler;
    ClusterProgress cluster;
    //! By node, where each lake stood once that node had caught up for this wait. Later commits do not prolong it.
    std::map<std::string, LakeCursor> goals;
    uint64_t pending_bytes = 0;
    uint64_t most_pending_bytes = 0;
};

//! For a job that has ended, which only a one-time job can do well.
void CheckEnd(int64_t id, const JobEnd &end) {
    if (end.state == JobState::FINISHED && end.skipped_bytes > 0) {
        throw SqlError("warm-up job {} is not warm: {}", id, end.message);
    }
    if (end.state != JobState::FINISHED) {
        throw SqlError("warm-up job {} is {}: {}", id, ToString(end.state), end.message);
    }
}

} // namespace

JobWatcher::JobWatcher(const WarmUpServices &services, ProgressBoard &board, LocalJobs &local_jobs)
    : services(services), board(board), local_jobs(local_jobs),
      concluding(services.scheduler, "conclude_warm_up", [this](const auto &stop) { Conclude(stop); }),
      answering(services.scheduler, "answer_waits", [this](const auto &stop) { AnswerOthersWaits(stop); }),
      waits(services.cluster, services.scheduler, WAIT_TOPIC, [this](const MailRequest &request) {
          const Lock lock(mutex);
          ReadJson(request.body, unanswered[request.token]);
          answering.Request();
      }) {}

void JobWatcher::Wait(std::optional<int64_t> id, StatementContext &statement) {
    const std::stop_token &stop = statement.stop;
    std::vector<int64_t> awaited;
    std::vector<int64_t> hastened;
    const auto first_catalog = services.store.Current();
    for (const auto &[key, job] : first_catalog->jobs) {
        if (id ? job->id == *id : job->IsLive()) {
            awaited.push_back(job->id);
            for (const auto &share : SharesOf(job, *first_catalog)) {
                hastened.push_back(share.job->id);
            }
        }
    }
    WaitState wait(services.scheduler);
    const auto token = NewRequestToken(services.cluster);
    Outbox outbox(services.cluster, WAIT_TOPIC);
    outbox.Post(token, hastened);
    outbox.Flush(stop);
    local_jobs.Hasten(hastened, stop);
    // Even when it fails, the wait must leave a job that has ended on record, for the next statement to see.
    const boost::scope::scope_exit conclude([&] { concluding.RunNow(stop); });

    while (!awaited.empty() && !stop.stop_requested()) {
        const uint64_t version = board.Version();
        const auto answers = outbox.Poll(stop)[token];
        auto reading = board.Read(hastened.size() == 1 ? id : std::nullopt, *services.store.Current(), stop);
        if (const auto error = services.cluster.Error()) {
            throw SqlError("cannot tell how far the other nodes are, since the store cannot be reached: {}", *error);
        }
        wait.Take(answers, std::move(reading));
        const auto catalog = services.store.Current();
        std::erase_if(awaited, [&](int64_t job_id) {
            const auto *job = catalog->jobs.Find(JobDefinition::KeyOf(job_id));
            if (!job) {
                throw SqlError("warm-up job {} has ended, and is no longer kept", job_id);
            }
            if (const auto &end = (*job)->end) {
                if (id || end->state != JobState::CANCELLED) {
                    CheckEnd(job_id, *end);
                }
                return true;
            }
            return std::ranges::count_if(SharesOf(*job, *catalog),
                                         [&](const Share &share) { return !wait.IsWarm(share, job_id); }) == 0;
        });
        statement.progress = wait.Progress();
        if (!awaited.empty()) {
            board.WaitForChange(version, POLL_INTERVAL, stop);
        }
    }
}

void JobWatcher::ConcludeJobs() {
    const auto catalog = services.store.Current();
    if (std::ranges::any_of(catalog->jobs, [&](const auto &entry) {
            return IsLiveOneTimeJob(*entry.second) && services.cluster.ServesGroup(entry.second->target) &&
                   board.IsReady(entry.second->id, entry.second->target);
        })) {
        concluding.Request();
    }
}

void JobWatcher::Conclude(const std::stop_token &stop) {
    const auto edit = [&](const CatalogSnapshot &catalog) {
        std::vector<CatalogChange> changes;
        for (const auto &[key, job] : catalog.jobs) {
            if (!IsLiveOneTimeJob(*job)) {
                continue;
            }
            const auto cluster = board.Read(job->id, catalog, stop);
            if (auto end = Conclusion(job, catalog, cluster, services.clock.Now()); end && !services.cluster.Error()) {
                JobDefinition ended = *job;
                ended.end = std::move(end);
                changes.push_back(Put("end", std::move(ended)));
            }
        }
        return changes;
    };
    try {
        services.store.Update(edit, stop);
    } catch (const std::exception &error) {
        // The store is down or read-only. The next tick tries again.
        LogFailure("could not record the end of a warm-up job", error);
    }
}

void JobWatcher::AnswerOthersWaits(const std::stop_token &stop) {
    Lock lock(mutex);
    const auto asked = std::exchange(unanswered, {});
    lock.unlock();
    std::vector<int64_t> jobs;
    for (const auto &[token, awaited] : asked) {
        jobs.insert(jobs.end(), awaited.begin(), awaited.end());
    }
    local_jobs.Hasten(jobs, stop);
    for (const auto &[token, awaited] : asked) {
        waits.Answer(token, ToJson(board.Cursor()));
    }
}

} // namespace stoker
