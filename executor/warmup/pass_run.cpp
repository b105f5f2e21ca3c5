#include "executor/warmup/pass_run.hpp"

#include "common/units.hpp"
#include "executor/cache/block_cache.hpp"
#include "executor/cache/files/file_identity.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/settings.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/warmup/hot_files.hpp"

#include <fmt/format.h>

namespace stoker {
namespace {

//! A pass gives a file up only after both, so that neither a short outage nor a slow timeout ends it.
constexpr uint32_t MIN_RETRIES = 3;
constexpr Duration GIVE_UP_AFTER = std::chrono::minutes(5);

bool PollsTables(const JobDefinition &job) {
    return std::ranges::any_of(job.tables, [](const JobTable &item) { return !item.table.IsInLake(); }) ||
           (job.filter &&
            std::ranges::any_of(job.filter->Includes(), [](auto &pattern) { return pattern.lake.ToString() != "*"; }));
}

} // namespace

PassRun::PassRun(Setup setup, HotFiles &hot_files) : JobRun(std::move(setup)), hot_files(hot_files) {}

void PassRun::Review(const LakeSurvey &lakes, CacheSurvey &, const std::stop_token &) {
    std::string trouble = LakeTrouble(*setup.job, lakes);
    std::unique_lock lock(mutex);
    bool changed = false;
    if (std::exchange(is_awaited, false)) {
        changed = true;
        next_look_at = {};
        if (setup.job->mode == SyncMode::PERIODIC) {
            is_due = true;
            progress.settled = pass.settles = false;
        }
    }
    if (phase == Phase::FETCHING && queue.PendingFiles() == 0) {
        const Pass ended = pass;
        lock.unlock();
        const Missing missing = MissingAfter(ended);
        const bool has_room = missing.disk_bytes <= setup.cache->FreeBytes();
        lock.lock();
        if (missing.bytes > 0 && has_room && pass.failure.empty()) {
            // They were dropped or wiped, not crowded out.
            Repeat();
        }
        Finish(missing.bytes);
        changed = true;
    }
    const bool is_over = setup.job->mode == SyncMode::ONCE && progress.settled;
    changed = SetLakeTrouble(is_over ? "" : std::move(trouble)) || changed;
    // Nothing else polls its tables, so it must look for itself whether they can be read again.
    const bool may_list =
        lake_trouble.empty() || (PollsTables(*setup.job) && setup.services.clock.Uptime() >= next_look_at);
    if (phase == Phase::RESTING && is_due && may_list && !stopped) {
        next_look_at = setup.services.clock.Uptime() + setup.services.settings.remote_poll_interval.load();
        SubmitListing();
        changed = true;
    }
    if (changed) {
        Proceed();
    }
}

void PassRun::SubmitListing() {
    phase = Phase::LISTING;
    is_due = false;
    pass = {.settles = true};
    const auto run = std::static_pointer_cast<PassRun>(shared_from_this());
    Task task = NewTask("list_files");
    task.body = [run](const std::stop_token &stop) {
        run->List(stop);
        return TaskOutcome::SUCCESS;
    };
    task.on_end = [run](const TaskRecord &record) { run->OnListingEnd(record); };
    listing = setup.services.scheduler.Submit(std::move(task));
}

void PassRun::OnListingEnd(const TaskRecord &record) {
    const std::scoped_lock lock(mutex);
    if (phase == Phase::LISTED) {
        phase = Phase::FETCHING;
        ScheduleNextPass();
    } else if (record.outcome == TaskOutcome::FAILED) {
        pass.failure = record.error;
        Finish(0);
        ScheduleNextPass();
    } else {
        phase = Phase::RESTING;
        is_due = true;
    }
    Proceed();
}

void PassRun::List(const std::stop_token &stop) {
    setup.services.feed.Sync(stop);
    setup.services.remote.Sync(*setup.job, stop);
    const auto lakes = SurveyLakes(setup.services);
    if (std::string trouble = LakeTrouble(*setup.job, lakes); !trouble.empty()) {
        const std::scoped_lock lock(mutex);
        SetLakeTrouble(std::move(trouble));
        return;
    }
    const auto files = Choose(lakes.states, stop);
    const std::scoped_lock lock(mutex);
    if (!stop.stop_requested()) {
        Begin(files);
    }
}

//! The most wanted first.
std::vector<ChosenFile> PassRun::Choose(const LakeStates &states, const std::stop_token &stop) {
    std::vector<ChosenFile> files;
    for (const auto &[id, lake] : states) {
        std::ranges::copy(ChosenFiles(*setup.job, *lake), std::back_inserter(files));
    }
    if (!setup.job->CopiesHotFiles()) {
        std::ranges::stable_sort(files, std::greater(),
                                 [](const ChosenFile &chosen) { return chosen.file->commit_time; });
        return files;
    }
    // The source's cache also holds files that have left their lake, and may be gone from the store.
    std::map<std::string_view, const ChosenFile *> live;
    for (const auto &chosen : files) {
        live.emplace(chosen.file->path, &chosen);
    }
    std::vector<ChosenFile> hottest;
    for (const auto &key : hot_files.Of(*setup.job, stop)) {
        if (const auto found = live.find(key.path); found != live.end()) {
            hottest.push_back(*found->second);
        }
    }
    return hottest;
}

void PassRun::Begin(const std::vector<ChosenFile> &files) {
    const uint64_t usable_bytes = setup.cache->UsableBytes();
    uint64_t taken_bytes = 0;
    uint64_t needed_bytes = 0;
    std::vector<OwedFile> taken;
    for (const auto &chosen : files) {
        OwedFile file = Owe(chosen, Need::LOAD, 0);
        const bool is_cacheable = NeedsCaching(setup.services.connections.Database(), file.key.path);
        const uint64_t disk_bytes = is_cacheable ? BlockCache::DiskBytes(file.key) : 0;
        needed_bytes += disk_bytes;
        if (taken_bytes + disk_bytes > usable_bytes) {
            pass.left_out_bytes += setup.job->CopiesHotFiles() ? 0 : file.key.size_bytes;
            continue;
        }
        taken_bytes += disk_bytes;
        if (is_cacheable) {
            pass.files.push_back(file.key);
        }
        taken.push_back(std::move(file));
    }
    if (pass.left_out_bytes > 0 && !setup.job->force) {
        pass.failure = fmt::format("these tables need {} of cache, and compute group \"{}\" has room for {}. Raise its "
                                   "CACHE_SIZE, or create the job with FORCE",
                                   FormatSize(needed_bytes), setup.group, FormatSize(usable_bytes));
        pass.files.clear();
        taken.clear();
    }
    std::ranges::for_each(taken, [&](const OwedFile &file) { Request(file); });
    phase = Phase::LISTED;
    progress.running = true;
    progress.started_at = setup.services.clock.Now();
    progress.all_files = taken.size();
    progress.finished_files = 0;
}

void PassRun::ScheduleNextPass() {
    if (setup.job->mode == SyncMode::PERIODIC && !stopped) {
        next_pass = setup.services.scheduler.After(setup.job->interval, [weak = weak_from_this()] {
            if (const auto run = std::static_pointer_cast<PassRun>(weak.lock())) {
                const std::scoped_lock lock(run->mutex);
                run->is_due = true;
                run->setup.request_review();
            }
        });
    }
}

PassRun::Missing PassRun::MissingAfter(const Pass &ended) const {
    Missing missing;
    for (const auto &file : ended.files) {
        if (setup.cache->CachedBytes(file) != file.size_bytes) {
            missing.bytes += file.size_bytes;
            missing.disk_bytes += BlockCache::DiskBytes(file);
        }
    }
    return missing;
}

void PassRun::Repeat() {
    is_due = true;
    pass.settles = false;
}

void PassRun::Finish(uint64_t missing_bytes) {
    phase = Phase::RESTING;
    queue = {};
    progress.running = false;
    progress.finished_at = setup.services.clock.Now();
    progress.error = pass.failure;
    progress.failed = !pass.failure.empty();
    progress.skipped_bytes =
        pass.left_out_bytes + (progress.failed || !pass.settles || setup.job->CopiesHotFiles() ? 0 : missing_bytes);
    progress.settled = progress.settled || pass.settles;
    progress.ready = true;
    pass = {};
}

void PassRun::OnFileGone(const OwedFile &file) {
    // Another pass takes what replaced it.
    Withdraw(file.address);
    Repeat();
}

bool PassRun::OnFailure(const OwedFile &file, const std::string &error) {
    const Duration now = setup.services.clock.Uptime();
    pass.failing_since = pass.failing_since.value_or(now);
    if (file.failures < MIN_RETRIES || now - *pass.failing_since < GIVE_UP_AFTER) {
        return true;
    }
    pass.failure = error;
    return false;
}

void PassRun::Complete(JobProgress &) {
    if (phase == Phase::FETCHING && queue.PendingFiles() == 0) {
        setup.request_review();
    }
}

void PassRun::OnStop() {
    listing.Cancel();
    next_pass = {};
}

} // namespace stoker
