#include "executor/warmup/local_jobs.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/cache/group_caches.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/store/store.hpp"
#include "executor/warmup/job_summary.hpp"
#include "executor/warmup/load_run.hpp"
#include "executor/warmup/pass_run.hpp"

#include <fmt/format.h>

namespace stoker {
namespace {

//! For what gives no signal: a cache that lost files or changed hands, and counters for other processes.
constexpr Duration TICK_INTERVAL = std::chrono::seconds(1);

std::shared_ptr<JobRun> NewRun(JobRun::Setup setup, HotFiles &hot_files) {
    if (setup.job->mode == SyncMode::EVENT_DRIVEN) {
        return std::make_shared<LoadRun>(std::move(setup));
    }
    return std::make_shared<PassRun>(std::move(setup), hot_files);
}

} // namespace

LocalJobs::LocalJobs(const WarmUpServices &services, ProgressBoard &board, std::function<void()> after_review)
    : services(services), board(board), after_review(std::move(after_review)), hot_files(services),
      reviewing(services.scheduler, "review_warm_up", [this](const auto &stop) { Review(stop); }) {
    services.cluster.OnDutiesChanged([this] { reviewing.Request(); });
    services.remote.Listen([this] { reviewing.Request(); });
}

void LocalJobs::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    bool has_news = false;
    Diff(before.groups, after.groups, [&](const std::string &key, const auto *, const auto *group) {
        if (group && !(*group)->IsVirtual()) {
            services.caches.Configure(key, (*group)->cache_size_bytes);
        } else {
            services.caches.Remove(key);
        }
        has_news = has_news || !after.jobs.empty() || services.cluster.IsShared();
    });
    Diff(before.jobs, after.jobs, [&](const std::string &, const auto *old_job, const auto *new_job) {
        has_news = true;
        if (old_job && !(new_job && (*new_job)->IsLive())) {
            const JobDefinition &job = **old_job;
            const std::scoped_lock lock(mutex);
            for (auto run = runs.lower_bound({job.id, ""}); run != runs.end() && run->first.first == job.id; ++run) {
                run->second->Stop();
            }
            board.Retire(job.id);
            if (!new_job) {
                board.Forget(job.id);
            }
        }
    });
    if (has_news) {
        reviewing.Request();
    }
    board.Touch();
}

void LocalJobs::CatchUp(const std::stop_token &stop) {
    services.feed.Sync(stop);
    reviewing.RunNow(stop);
}

void LocalJobs::Hasten(const std::vector<int64_t> &jobs, const std::stop_token &stop) {
    services.feed.Sync(stop);
    const auto catalog = services.store.Current();
    for (const auto id : jobs) {
        if (const auto *job = catalog->jobs.Find(JobDefinition::KeyOf(id));
            job && (*job)->IsLive() && (*job)->mode == SyncMode::EVENT_DRIVEN) {
            services.remote.Sync(**job, stop);
        }
    }
    HastenIf([&](const JobRun &run) { return std::ranges::count(jobs, run.setup.job->id) > 0; }, stop);
}

void LocalJobs::Recheck(const std::string &group, const std::stop_token &stop) {
    HastenIf(
        [&](const JobRun &run) { return run.setup.group == group && run.setup.job->mode == SyncMode::EVENT_DRIVEN; },
        stop);
}

void LocalJobs::HastenIf(const std::function<bool(const JobRun &)> &is_meant, const std::stop_token &stop) {
    {
        const std::scoped_lock lock(mutex);
        for (const auto &[key, run] : runs) {
            if (is_meant(*run)) {
                run->Hasten();
            }
        }
    }
    reviewing.RunNow(stop);
}

GroupStats LocalJobs::CacheCounters() const {
    GroupStats counters;
    const auto catalog = services.store.Current();
    for (const auto &[key, group] : catalog->groups) {
        if (const auto cache = services.cluster.ServesGroup(key) ? services.caches.Find(key) : nullptr) {
            CacheStats &stats = counters[key] = cache->Stats();
            if (services.cluster.IsShared() && !cache->IsOwner()) {
                stats.cached_bytes = 0;
            }
        }
    }
    return counters;
}

void LocalJobs::Review(const std::stop_token &stop) {
    tick = services.scheduler.After(TICK_INTERVAL, [this] { reviewing.Request(); });
    const auto catalog = services.store.Current();
    ReleaseUnservedCaches(*catalog);
    const Runs current = MatchRunsToJobs();
    if (current.empty()) {
        subscription = nullptr;
    } else if (!subscription) {
        subscription = services.feed.Subscribe([this] { reviewing.Request(); });
        services.feed.Sync(stop);
    }

    const auto lakes = SurveyLakes(services);
    MarkReplacedFiles(lakes.states);
    CacheSurvey caches;
    for (const auto &[key, run] : current) {
        run->Review(lakes, caches, stop);
    }
    std::map<std::string, int64_t> cursor;
    for (const auto &[id, lake] : lakes.states) {
        cursor[id] = lake->snapshot_id;
    }
    board.SetCursor(std::move(cursor));

    if (services.cluster.IsShared()) {
        board.ReportCaches(CacheCounters());
    } else if (std::ranges::none_of(catalog->jobs, [](const auto &entry) { return entry.second->IsLive(); })) {
        tick = {};
    }
    after_review();
}

LocalJobs::Runs LocalJobs::MatchRunsToJobs() {
    const auto catalog = services.store.Current();
    std::map<std::string, std::string> idle_reasons;
    std::map<RunKey, std::shared_ptr<const JobDefinition>> wanted;
    for (const auto &[key, job] : catalog->jobs) {
        for (const auto &group : job->IsLive() ? GroupsWarmedBy(*job, *catalog) : std::vector<std::string>()) {
            if (!served_groups.contains(group)) {
                continue;
            }
            if (!idle_reasons.contains(group)) {
                idle_reasons[group] = IdleReason(group);
            }
            if (idle_reasons[group].empty()) {
                wanted[{job->id, group}] = job;
            }
        }
    }
    std::erase_if(idle_reasons, [](const auto &entry) { return entry.second.empty(); });
    board.SetIdleGroups(std::move(idle_reasons));

    const std::scoped_lock lock(mutex);
    std::erase_if(runs, [&](const auto &entry) {
        const auto &[key, run] = entry;
        if (run->setup.cache == services.caches.Find(key.second) && wanted.erase(key) > 0) {
            return false;
        }
        run->Stop();
        if (const auto *job = catalog->jobs.Find(run->setup.job->Key()); job && (*job)->IsLive()) {
            board.Erase(key.first, key.second);
        } else {
            run->setup.cache->WriteNote(LoadRun::NoteName(*run->setup.job), "");
        }
        return true;
    });
    for (const auto &[key, job] : wanted) {
        // The job may have ended since `catalog`, too early for Reconcile to find its run, and its group may be gone.
        const auto newest = services.store.Current();
        const auto *stored = newest->jobs.Find(job->Key());
        if (auto cache = services.caches.Find(key.second); cache && stored && (*stored)->IsLive()) {
            runs[key] = NewRun({services, board, job, key.second, std::move(cache), [this] { reviewing.Request(); }},
                               hot_files);
        }
    }
    return runs;
}

std::string LocalJobs::IdleReason(const std::string &group) const {
    const auto cache = services.caches.Find(group);
    if (!cache) {
        return fmt::format("compute group \"{}\" has no cache directory, since DuckDB's settings forbid local files",
                           group);
    }
    return cache->IsOwner()
               ? ""
               : fmt::format(
                     "the cache directory of compute group \"{}\" is owned by a process that does not run this job",
                     group);
}

void LocalJobs::ReleaseUnservedCaches(const CatalogSnapshot &catalog) {
    std::set<std::string> served;
    for (const auto &[key, group] : catalog.groups) {
        if (services.cluster.ServesGroup(key)) {
            served.insert(key);
        } else if (const auto cache = services.caches.Find(key)) {
            cache->Release();
        }
    }
    served_groups = std::move(served);
}

void LocalJobs::MarkReplacedFiles(const LakeStates &states) {
    std::vector<FileKey> replaced;
    Diff(reviewed_lakes, states, [&](const std::string &, const auto *before, const auto *after) {
        if (before && after && (*before)->epoch == (*after)->epoch) {
            std::ranges::move(EndedFiles(**before, **after), std::back_inserter(replaced));
        }
    });
    reviewed_lakes = states;
    for (const auto &group : served_groups) {
        if (const auto cache = replaced.empty() ? nullptr : services.caches.Find(group)) {
            cache->MarkReplaced(replaced);
        }
    }
}

} // namespace stoker
