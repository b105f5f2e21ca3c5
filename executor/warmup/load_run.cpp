#include "executor/warmup/load_run.hpp"

#include "executor/cache/block_cache.hpp"
#include "executor/cache/files/file_identity.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/settings.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stoker {
namespace {

//! An audit asks the disk about every file, so it rests this many times as long as it worked.
constexpr int AUDIT_REST_FACTOR = 20;
constexpr Duration NOTE_INTERVAL = std::chrono::seconds(1);

} // namespace

std::string LoadRun::NoteName(const JobDefinition &job) {
    return fmt::format("job-{}-{}", job.id, job.created_at.time_since_epoch().count());
}

void LoadRun::Review(const LakeSurvey &lakes, CacheSurvey &caches, const std::stop_token &stop) {
    if (!std::exchange(has_read_note, true)) {
        ReadNote();
    }
    std::unique_lock lock(mutex);
    const bool is_urgent = std::exchange(is_awaited, false);
    lock.unlock();

    bool changed = FollowLakes(lakes.states);
    // The shared reading may be older than the wait.
    const auto cache = is_urgent ? CacheSurvey().Of(*setup.cache) : caches.Of(*setup.cache);
    changed = AuditIfDue(cache, is_urgent, stop) || changed;
    std::string trouble = LakeTrouble(*setup.job, lakes);

    lock.lock();
    if (stopped) {
        return;
    }
    changed = SetLakeTrouble(std::move(trouble)) || changed;
    NoteProgress();
    if (changed || is_urgent) {
        Proceed();
    }
    lock.unlock();
    // With nothing cached there is no directory, and a note alone should not make one.
    if (cache.epoch != 0) {
        WriteNote();
    }
}

bool LoadRun::FollowLakes(const LakeStates &states) {
    bool changed = false;
    for (auto &[id, lake] : followed) {
        const auto *next = states.Find(id);
        if (lake.cursor.Lake() && !(next && lake.cursor.Continues(**next))) {
            Leave(id, lake);
            changed = true;
        }
    }
    for (const auto &[id, state] : states) {
        if (!followed.contains(id)) {
            followed.emplace(id, Followed{{setup.job, id, {}}});
        }
        Followed &lake = followed.at(id);
        if (lake.cursor.Lake() == state.get()) {
            continue;
        }
        const bool is_new = !lake.cursor.Lake();
        // The lake has been restored, and gives those snapshot ids to new commits.
        if (is_new && state->snapshot_id < lake.warmed_through) {
            lake.warmed_through = -1;
        }
        const bool had_tables = lake.cursor.HasTables();
        const LoadChanges changes = lake.cursor.Advance(state);
        has_unaudited_lake = has_unaudited_lake || (is_new && lake.warmed_through >= 0);
        for (const auto &wanted : changes.added) {
            lake.last_wanted = std::max(lake.last_wanted, wanted.snapshot);
        }
        Apply(id, changes, is_new ? lake.warmed_through : -1);
        changed = changed || is_new || had_tables != lake.cursor.HasTables() || !changes.added.empty() ||
                  !changes.ended.empty() || changes.skipped_commits > 0;
    }
    return changed;
}

void LoadRun::Leave(const std::string &lake_id, Followed &lake) {
    lake.cursor.Rewind();
    const std::scoped_lock lock(mutex);
    for (const auto &address : queue.FilesIn(lake_id)) {
        Withdraw(address);
    }
}

void LoadRun::Apply(const std::string &lake_id, const LoadChanges &changes, SnapshotId warmed_through) {
    const std::scoped_lock lock(mutex);
    progress.skipped_commits += changes.skipped_commits;
    // What replaces an owed file takes its place in line. Or else compaction would end a wait, and reset the gap.
    std::map<TableId, OwedFile> oldest_withdrawn;
    for (const FileId id : changes.ended) {
        if (const auto file = Withdraw({lake_id, id})) {
            OwedFile &oldest = oldest_withdrawn.try_emplace(file->table_id, *file).first->second;
            oldest.snapshot = std::min(oldest.snapshot, file->snapshot);
            oldest.triggered_at = std::min(oldest.triggered_at, file->triggered_at);
        }
    }
    uint64_t load_bytes = 0;
    for (const auto &wanted : changes.added) {
        if (wanted.snapshot <= warmed_through || stopped) {
            continue;
        }
        OwedFile file = Owe(wanted.chosen, wanted.need, wanted.snapshot);
        if (const auto oldest = oldest_withdrawn.find(file.table_id); oldest != oldest_withdrawn.end()) {
            file.snapshot = std::min(file.snapshot, oldest->second.snapshot);
            file.triggered_at = oldest->second.triggered_at;
        }
        Request(file);
        if (!IsCacheable(file.key)) {
            queue.Remove(file.address);
            CountAsWarm(file);
        } else if (file.need == Need::LOAD) {
            // Past the cache's size, older loads would be fetched only for newer ones to evict them.
            if (const uint64_t disk_bytes = BlockCache::DiskBytes(file.key);
                load_bytes + disk_bytes > setup.cache->UsableBytes()) {
                queue.Skip(file.address);
            } else {
                load_bytes += disk_bytes;
            }
        }
    }
}

bool LoadRun::AuditIfDue(CacheSurvey::Reading cache, bool is_urgent, const std::stop_token &stop) {
    const CacheState state{cache.epoch, setup.cache->UsableBytes(), setup.services.settings.cache_local_files};
    const CacheState before = audited.value_or(state);
    audited = before;
    const uint64_t free_bytes = cache.free_bytes;
    std::unique_lock lock(mutex);
    wants_audit = wants_audit || state != before || (free_bytes > last_free_bytes && queue.SkippedBytes() > 0);
    last_free_bytes = free_bytes;
    uint64_t room_bytes = free_bytes - std::min(free_bytes, queue.PendingBytes());
    lock.unlock();

    const Duration began = setup.services.clock.Uptime();
    const bool is_due = has_unaudited_lake || (wants_audit && (is_urgent || began >= next_audit_at));
    if (!is_due) {
        return false;
    }
    // Newer data may push a file out. A smaller cache may not do so in silence.
    const bool must_fit =
        state.usable_bytes < before.usable_bytes || (state.holds_local_files && !before.holds_local_files);
    for (const auto &[id, lake] : followed) {
        for (const auto &wanted : lake.cursor.WantedFiles()) {
            if (stop.stop_requested()) {
                return true;
            }
            Audit(wanted, must_fit, room_bytes);
        }
    }
    const Duration ended = setup.services.clock.Uptime();
    next_audit_at = ended + (ended - began) * AUDIT_REST_FACTOR;
    if (state.epoch != before.epoch) {
        note.clear();
    }
    audited = state;
    wants_audit = has_unaudited_lake = false;
    return true;
}

void LoadRun::Audit(const WantedFile &wanted, bool must_fit, uint64_t &room_bytes) {
    const OwedFile file = Owe(wanted.chosen, must_fit ? Need::BACKFILL : Need::REFILL, wanted.snapshot);
    std::unique_lock lock(mutex);
    const bool was_skipped = queue.IsSkipped(file.address);
    // In a full cache the disk's answer would change nothing, and a lake may have far more files than the cache.
    if (queue.IsPending(file.address) || (!must_fit && !was_skipped && file.key.size_bytes > room_bytes)) {
        return;
    }
    lock.unlock();
    const uint64_t cached_bytes = IsCacheable(file.key) ? setup.cache->CachedBytes(file.key) : file.key.size_bytes;
    lock.lock();
    if (stopped) {
        return;
    }
    if (cached_bytes == file.key.size_bytes) {
        if (was_skipped) {
            queue.Remove(file.address);
            CountAsWarm(file);
        }
    } else if (const uint64_t needed_bytes = BlockCache::DiskBytes(file.key) - cached_bytes;
               needed_bytes <= room_bytes) {
        room_bytes -= needed_bytes;
        if (was_skipped) {
            queue.PutBack(file.address);
        } else {
            Request(file);
        }
    } else if (must_fit) {
        Request(file);
        queue.Skip(file.address);
    }
}

void LoadRun::NoteProgress() {
    progress.settled = !has_unaudited_lake;
    if (lake_trouble.empty() && !progress.running) {
        progress.running = true;
        progress.started_at = setup.services.clock.Now();
    }
    progress.lakes.clear();
    const auto owed = queue.OldestSnapshots();
    for (auto &[id, lake] : followed) {
        if (lake.cursor.HasTables()) {
            progress.lakes.push_back(id);
        }
        if (const LakeState *state = lake.cursor.Lake()) {
            lake.warmed_through = owed.contains(id) ? owed.at(id) - 1 : state->snapshot_id;
        }
    }
}

void LoadRun::ReadNote() {
    note = setup.cache->ReadNote(NoteName(*setup.job)).value_or("{}");
    try {
        const auto lakes = nlohmann::json::parse(note);
        for (const auto &lake : lakes.items()) {
            followed.emplace(lake.key(), Followed{{setup.job, lake.key(), lake.value().at("entries")},
                                                  lake.value().at("warmed_through")});
        }
    } catch (const nlohmann::json::exception &) {
        followed.clear();
    }
}

void LoadRun::WriteNote() {
    const Duration now = setup.services.clock.Uptime();
    if (now < next_note_at) {
        return;
    }
    auto lakes = nlohmann::json::object();
    for (const auto &[id, lake] : followed) {
        lakes[id] = {{"entries", lake.cursor.TableEntries()},
                     {"warmed_through", std::min(lake.warmed_through, lake.last_wanted)}};
    }
    if (std::string text = lakes.dump(); text != note) {
        note = std::move(text);
        next_note_at = now + NOTE_INTERVAL;
        setup.cache->WriteNote(NoteName(*setup.job), note);
    }
}

bool LoadRun::IsCacheable(const FileKey &file) const {
    return NeedsCaching(setup.services.connections.Database(), file.path);
}

void LoadRun::OnFileGone(const OwedFile &) {
    // It stays owed until a review withdraws it, and gives its place to what replaced it.
    setup.request_review();
}

void LoadRun::Complete(JobProgress &posted) {
    // Commits that follow the start do not count, or a busy lake would keep the process from ever being ready.
    progress.ready = progress.ready || (progress.started_at && progress.settled && lake_trouble.empty() &&
                                        queue.OldestTrigger().value_or(TimePoint::max()) > *progress.started_at);
    posted.ready = progress.ready;
    posted.oldest_owed = queue.OldestSnapshots();
    posted.oldest_pending = queue.OldestPendingSnapshots();
    posted.finished_files = 0;
}

} // namespace stoker
