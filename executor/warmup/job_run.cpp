#include "executor/warmup/job_run.hpp"

#include "common/backoff.hpp"
#include "executor/cache/block_cache.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/warmup/file_warmer.hpp"
#include "executor/warmup/progress_board.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

using namespace std::chrono_literals;

//! A batch is short, so that jobs take turns in their pool.
constexpr size_t MAX_BATCH_FILES = 1024;
constexpr uint64_t MAX_BATCH_BYTES = uint64_t{256} << 20U;
constexpr uint32_t FAILURES_BEFORE_PAUSE = 8;
constexpr Backoff FILE_BACKOFF{1s, 30s};
constexpr Backoff JOB_BACKOFF{1s, 10s};

bool IsFailure(const WarmOutcome &outcome) {
    return outcome.result == WarmResult::FAILED;
}

bool IsInLake(const OwedFile &file, const LakeState &lake) {
    const LakeTable *table = lake.tables.Find(file.table_id);
    return table && (file.is_delete_file ? table->delete_files : table->data_files).Find(file.address.id);
}

//! Of the lakes that the files are in.
std::vector<std::string> AliasesOf(const WarmUpServices &services, const auto &files) {
    std::set<std::string> ids;
    std::vector<std::string> aliases;
    for (const auto &file : files) {
        if (const auto lake = ids.insert(file.address.lake).second ? FindLake(services, file.address.lake) : nullptr) {
            aliases.push_back(lake->alias);
        }
    }
    return aliases;
}

std::vector<TableRef> PolledTablesOf(const WarmUpServices &services, const std::vector<OwedFile> &files) {
    std::set<std::pair<std::string, TableId>> seen;
    std::vector<TableRef> tables;
    for (const auto &file : files) {
        const auto lake =
            seen.emplace(file.address.lake, file.table_id).second ? FindLake(services, file.address.lake) : nullptr;
        if (const auto *name = lake && lake->is_polled ? lake->names.FindById(file.table_id) : nullptr) {
            tables.push_back(lake->RefTo(name->schema, name->name));
        }
    }
    return tables;
}

std::optional<AttachedSnapshot> MomentOf(const WarmUpServices &services, const std::string &lake_id) {
    const auto lake = services.feed.Find(lake_id);
    const auto attached =
        lake ? duckdb::DatabaseManager::Get(services.connections.Database()).GetDatabase(lake->alias) : nullptr;
    return attached
               ? std::optional(AttachedSnapshot{attached->oid, lake->snapshot_id, LakeMarkOf(DataPathOf(*attached))})
               : std::nullopt;
}

} // namespace

CacheSurvey::Reading CacheSurvey::Of(BlockCache &cache) {
    if (!readings.contains(&cache)) {
        readings[&cache] = {cache.Epoch(), cache.FreeBytes()};
    }
    return readings[&cache];
}

struct JobRun::Batch {
    Lane lane;
    std::vector<OwedFile> files;
    std::vector<WarmOutcome> outcomes;
};

JobRun::JobRun(Setup given) : setup(std::move(given)) {
    if (setup.job->max_bytes_per_second) {
        bandwidth.emplace(*setup.job->max_bytes_per_second);
    }
}

void JobRun::Hasten() {
    const std::scoped_lock lock(mutex);
    is_awaited = true;
    queue.ReleaseDelayed(Duration::max());
    paused_until = 0s;
    failed_again = false;
}

void JobRun::Stop() {
    const std::scoped_lock lock(mutex);
    stopped = true;
    for (const auto &task : tasks) {
        task.Cancel();
    }
    retry_timer = {};
    queue = {};
    OnStop();
}

OwedFile JobRun::Owe(const ChosenFile &chosen, Need need, SnapshotId snapshot) const {
    return {.address = {chosen.lake->id, chosen.file->id},
            .table_id = chosen.table_id,
            .key = KeyOf(*chosen.file),
            .is_delete_file = chosen.file->IsDeleteFile(),
            .need = need,
            .snapshot = snapshot,
            .triggered_at = setup.services.clock.Now()};
}

void JobRun::Request(const OwedFile &file) {
    if (!stopped && queue.Add(file)) {
        progress.counters.Count(&SyncTallies::requested, file.triggered_at, file.is_delete_file, file.key.size_bytes);
        progress.last_trigger = setup.services.clock.Now();
    }
}

void JobRun::CountAsWarm(const OwedFile &file) {
    const TimePoint now = setup.services.clock.Now();
    progress.counters.Count(&SyncTallies::finished, now, file.is_delete_file, file.key.size_bytes);
    progress.last_finish = now;
    progress.finished_files++;
}

std::optional<OwedFile> JobRun::Withdraw(const FileAddress &address) {
    auto file = queue.Remove(address);
    if (file) {
        progress.counters.Count(&SyncTallies::requested, file->triggered_at, file->is_delete_file, file->key.size_bytes,
                                -1);
    }
    return file;
}

void JobRun::Proceed() {
    if (stopped) {
        return;
    }
    const Duration now = setup.services.clock.Uptime();
    queue.ReleaseDelayed(now);
    for (const Lane lane : {Lane::EVICTING, Lane::FREE_SPACE}) {
        if (now >= paused_until && !tasks.at(static_cast<size_t>(lane)) && queue.HasReady(lane)) {
            Submit(lane);
        }
    }
    if (const auto wake_at = now < paused_until ? paused_until : queue.NextRelease()) {
        retry_timer = setup.services.scheduler.After(*wake_at - now, [weak = weak_from_this()] {
            if (const auto run = weak.lock()) {
                const std::scoped_lock lock(run->mutex);
                run->Proceed();
            }
        });
    }
    Post();
}

Task JobRun::NewTask(std::string kind) const {
    return {.pool = setup.job->pool,
            .kind = std::move(kind),
            .target = fmt::format("job {} into {}", setup.job->id, setup.group)};
}

bool JobRun::SetLakeTrouble(std::string trouble) {
    if (trouble == lake_trouble) {
        return false;
    }
    lake_trouble = std::move(trouble);
    trouble_since =
        lake_trouble.empty() ? std::nullopt : std::optional(trouble_since.value_or(setup.services.clock.Now()));
    return true;
}

void JobRun::Submit(Lane lane) {
    const auto batch = std::make_shared<Batch>(Batch{lane});
    Task task = NewTask(lane == Lane::EVICTING ? "warm_up" : "backfill");
    task.priority = lane == Lane::EVICTING ? 0 : -1;
    task.body = [run = shared_from_this(), batch](const std::stop_token &stop) { return run->Fetch(*batch, stop); };
    task.on_end = [run = shared_from_this(), batch](const TaskRecord &record) { run->OnBatchEnd(*batch, record); };
    tasks.at(static_cast<size_t>(lane)) = setup.services.scheduler.Submit(std::move(task));
}

TaskOutcome JobRun::Fetch(Batch &batch, const std::stop_token &stop) {
    // The files of one batch cannot evict each other, so a batch must leave most of the cache alone.
    const uint64_t max_bytes = std::min(
        {MAX_BATCH_BYTES, setup.cache->UsableBytes() / 4, setup.job->max_bytes_per_second.value_or(UINT64_MAX)});
    {
        const std::scoped_lock lock(mutex);
        batch.files = queue.Take(batch.lane, MAX_BATCH_FILES, max_bytes);
    }
    batch.outcomes.resize(batch.files.size());
    std::vector<FileKey> keys;
    keys.reserve(batch.files.size());
    for (const auto &file : batch.files) {
        keys.push_back(file.key);
    }

    // A failure ends the batch, so that an outage shows after one timeout and not after one for each file.
    std::stop_source abandon;
    const std::stop_callback pass_on(stop, [&] { abandon.request_stop(); });
    const auto polled = PolledTablesOf(setup.services, batch.files);
    const WarmOptions options{
        .free_space_only = batch.lane == Lane::FREE_SPACE,
        .prepare = [&](duckdb::ClientContext &context) { ObtainCredentials(context, polled); },
        .bandwidth = bandwidth ? &*bandwidth : nullptr,
        .moment_of = [&](size_t index) { return MomentOf(setup.services, batch.files[index].address.lake); },
        .on_file =
            [&](size_t, const WarmOutcome &outcome) {
                if (IsFailure(outcome)) {
                    abandon.request_stop();
                }
            }};
    try {
        auto connection = setup.services.connections.Open(stop);
        Serve(connection, ServedDefinition(*setup.job), AliasesOf(setup.services, batch.files));
        connection.UseGroup(setup.group);
        batch.outcomes = WarmFiles(connection.Native(), *setup.cache, keys, options, abandon.get_token());
    } catch (const std::exception &error) {
        throw std::runtime_error(ErrorText(error));
    }
    if (const auto failure = std::ranges::find_if(batch.outcomes, IsFailure); failure != batch.outcomes.end()) {
        // Another process may have compacted the file away and cleaned it up.
        setup.services.feed.Sync(batch.files.at(failure - batch.outcomes.begin()).address.lake, stop);
        setup.services.remote.Sync(*setup.job, stop);
        throw std::runtime_error(failure->error);
    }
    const bool fetched =
        std::ranges::any_of(batch.outcomes, [](const auto &outcome) { return outcome.fetched_bytes > 0; });
    return fetched ? TaskOutcome::SUCCESS : TaskOutcome::SKIPPED;
}

void JobRun::OnBatchEnd(Batch &batch, const TaskRecord &record) {
    const std::scoped_lock lock(mutex);
    tasks.at(static_cast<size_t>(batch.lane)) = {};
    if (record.outcome == TaskOutcome::FAILED && std::ranges::none_of(batch.outcomes, IsFailure)) {
        // The task itself failed, as at its pool's timeout. The file that it was working on takes the blame.
        const auto unfinished = std::ranges::find(batch.outcomes, WarmResult::STOPPED, &WarmOutcome::result);
        if (unfinished != batch.outcomes.end()) {
            *unfinished = {.result = WarmResult::FAILED, .error = record.error};
        } else {
            paused_until = setup.services.clock.Uptime() + 1s;
        }
    }
    for (size_t index = 0; index < batch.files.size(); index++) {
        if (queue.IsTaken(batch.files[index])) {
            Settle(batch.files[index], batch.outcomes[index]);
        }
    }
    Proceed();
}

void JobRun::Settle(const OwedFile &file, const WarmOutcome &outcome) {
    switch (outcome.result) {
    case WarmResult::WARM:
        queue.Remove(file.address);
        CountAsWarm(file);
        first_failures_in_a_row = 0;
        break;
    case WarmResult::NO_ROOM:
        if (file.need == Need::REFILL) {
            Withdraw(file.address);
        } else {
            queue.Skip(file.address);
        }
        break;
    case WarmResult::UNCACHEABLE:
        queue.Skip(file.address);
        uncacheable[file.address] = outcome.error;
        OnUncacheable(outcome.error);
        break;
    case WarmResult::OWNED_ELSEWHERE:
        // The next upkeep sees the new owner, and ends this run.
        paused_until = setup.services.clock.Uptime() + 1s;
        queue.PutBack(file.address);
        break;
    case WarmResult::STOPPED:
        queue.PutBack(file.address);
        break;
    case WarmResult::REMOVED:
        if (once_removed.insert(file.address).second) {
            queue.PutBack(file.address);
            break;
        }
        [[fallthrough]];
    case WarmResult::FAILED:
        Fail(file, outcome.error);
        break;
    }
}

void JobRun::Fail(const OwedFile &file, const std::string &error) {
    if (const auto lake = FindLake(setup.services, file.address.lake); lake && !IsInLake(file, *lake)) {
        OnFileGone(file);
        return;
    }
    const Clock &clock = setup.services.clock;
    progress.counters.Count(&SyncTallies::failed, clock.Now(), file.is_delete_file, file.key.size_bytes);
    if (!OnFailure(file, error)) {
        queue.Remove(file.address);
        return;
    }
    download_error = error;
    queue.Delay(file.address, clock.Uptime() + FILE_BACKOFF.After(file.failures));
    if (file.failures > 0) {
        failed_again = true;
    } else if (++first_failures_in_a_row > FAILURES_BEFORE_PAUSE) {
        failed_again = true;
        paused_until = clock.Uptime() + JOB_BACKOFF.After(first_failures_in_a_row - FAILURES_BEFORE_PAUSE);
    }
}

void JobRun::Post() {
    failed_again = failed_again && queue.FailingFiles() > 0;
    std::erase_if(uncacheable, [&](const auto &entry) { return !queue.IsSkipped(entry.first); });
    std::erase_if(once_removed, [&](const auto &address) { return !queue.IsPending(address); });
    JobProgress posted = progress;
    posted.pending_files = queue.PendingFiles();
    posted.pending_bytes = queue.PendingBytes();
    posted.skipped_bytes += queue.SkippedBytes();
    posted.behind_since = queue.OldestTrigger();
    if (trouble_since) {
        posted.behind_since = std::min(posted.behind_since.value_or(*trouble_since), *trouble_since);
    }
    Complete(posted);
    if (!lake_trouble.empty()) {
        posted.error = lake_trouble;
        posted.fails_wait = true;
    } else if (queue.FailingFiles() > 0) {
        posted.error = download_error;
        posted.fails_wait = failed_again;
    } else if (!uncacheable.empty()) {
        posted.error = uncacheable.begin()->second;
        posted.fails_wait = queue.PendingFiles() == 0;
    }
    setup.board.Post(setup.job->id, setup.group, std::move(posted));
}

} // namespace stoker
