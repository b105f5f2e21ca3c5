#include "executor/lookup/lookup_index.hpp"

#include "common/sql_error.hpp"
#include "executor/host/access.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/waiting.hpp"
#include "executor/lookup/index/key_manifest.hpp"
#include "executor/lookup/row_loader.hpp"
#include "executor/lookup/version_builder.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/table_scan.hpp"
#include "executor/storage/file_shelf.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/main/attached_database.hpp>

#include <set>
#include <thread>

namespace stoker {
namespace {

//! Past this, a change is dated with the one before it, which errs on the side of being stale.
constexpr size_t MAX_DATED_CHANGES = 1024;
constexpr auto READY_POLL_INTERVAL = std::chrono::microseconds(500);

bool Supersedes(const TableVersion &version, const LookupIndex::Version &other) {
    return !other || !version.moment.IsComparableTo(other->moment) || version.moment.snapshot >= other->moment.snapshot;
}

LakeMoment MomentAt(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, SnapshotId snapshot,
                    const LakeState *lake) {
    return {table.catalog.GetAttached().oid, lake ? lake->epoch : 0, snapshot,
            CommitTimeIfRestorable(context, table, snapshot)};
}

//! False if the lake was restored between the moment and the feed's reading, in either order.
bool IsSameHistory(const LakeState &lake, const LakeMoment &moment) {
    const auto *commit = lake.commits.Find(moment.snapshot);
    return lake.epoch == moment.epoch && (!commit || commit->time == moment.committed_at.value_or(commit->time));
}

void RequireRoomForKeys(uint64_t size_bytes, const Space &space) {
    if (size_bytes > space.StoreLimit()) {
        throw NoRoom("the keys exceed " + space.DescribeStoreLimit());
    }
}

} // namespace

LookupIndex::LookupIndex(const LookupServices &services, LookupIndexDefinition index, std::shared_ptr<RowCache> rows)
    : definition(std::move(index)), lake_id(LakeIdIn(definition.table.database_id)),
      key_folder(fmt::format("keys of {} ({})", definition.Key(), definition.KeySql())), rows(std::move(rows)),
      services(services), is_probed_async(definition.options.async) {}

LookupIndex::Version LookupIndex::VersionFor(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                             const std::shared_ptr<const TableShape> &shape,
                                             const LookupOptions &options) {
    const auto moment = PresentMoment(context, table, {});
    const auto terms = TermsFor(options);
    DropDamaged();
    Version version;
    if (options.async) {
        is_probed_async = true;
        version = FindRecent(moment, *shape, options.max_staleness);
        if (version && version->moment.snapshot < moment.snapshot && HasLostFiles(context, *version)) {
            version = nullptr;
        }
    }
    if (!version) {
        version = FindExact(moment, *shape);
        if (!version) {
            const bool is_first = !Newest();
            TableReader reader(context, table);
            version = Build(context, reader, moment, shape, terms, {});
            // This process may end before the pool gets to it.
            if (is_first) {
                TryOnDisk([&] { WriteManifest(*version, terms); });
            }
        }
        if (options.async || !is_probed_async || !Published()) {
            Publish(version);
        }
    }
    RequireRoomForKeys(version->keys.SizeBytes(), rows->MakeSpace(terms, key_folder));
    return version;
}

LookupIndex::Version LookupIndex::FindReady(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                            SnapshotId snapshot, const TableShape &shape, Duration patience) {
    DropDamaged();
    const auto known = Newest();
    if (!known) {
        return nullptr;
    }
    const auto moment = MomentAt(context, table, snapshot, services.feed.Find(lake_id).get());
    auto version = FindExact(moment, shape);
    if (version || known->moment.snapshot >= snapshot) {
        return version;
    }
    services.feed.Wake();
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!version && std::chrono::steady_clock::now() < deadline && !context.IsInterrupted()) {
        std::this_thread::sleep_for(READY_POLL_INTERVAL);
        version = FindExact(moment, shape);
    }
    return version;
}

LookupIndex::Version LookupIndex::CatchUp(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                          const std::shared_ptr<const TableShape> &shape) {
    DropDamaged();
    auto terms = TermsFor(definition.options);
    terms.builds = &background_builds;
    TableReader reader(context, table);
    auto version = Build(context, reader, PresentMoment(context, table, {}), shape, terms, {});
    RowLoader(*rows, reader, *version, terms).LoadIfFewAreMissing();
    return version;
}

void LookupIndex::Refresh(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, bool load_all,
                          const std::stop_token &stop) {
    const auto moment = PresentMoment(context, table, stop);
    TableReader reader(context, table);
    const auto shape = std::make_shared<const TableShape>(reader.TableColumns(), IndexColumns(table, definition));
    auto terms = TermsFor(definition.options);
    terms.is_blocking = false;
    terms.builds = &background_builds;
    DropDamaged();
    const auto version = Build(context, reader, moment, shape, terms, stop);
    const RowLoader loader(*rows, reader, *version, terms);
    const auto load_rows = [&] { loader.LoadWanted(load_all, !has_opened_rows.exchange(true)); };
    if (is_probed_async) {
        if (const auto previous = Published(); previous && previous != version) {
            loader.LoadReplacementsOf(*previous);
        }
        load_rows();
    }
    Publish(version);
    WriteManifest(*version, terms);
    Sweep();
    // The version that was just let go may have made room.
    load_rows();
}

void LookupIndex::WriteManifest(const TableVersion &version, const BuildTerms &terms) {
    if (terms.is_on_disk) {
        KeyManifest::Of(version.shape->DescribeKey(), version.keys, *version.order)
            .Write(rows->MakeSpace(terms, key_folder));
    }
}

LakeMoment LookupIndex::PresentMoment(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                      const std::stop_token &stop) const {
    auto lake = services.feed.Find(lake_id);
    auto moment = MomentAt(context, table, TransactionSnapshot(context, table), lake.get());
    if (!lake || !IsSameHistory(*lake, moment)) {
        lake = services.feed.Sync(lake_id, stop);
        moment.epoch = lake ? lake->epoch : 0;
    }
    return moment;
}

bool LookupIndex::IsIntact() const {
    const auto version = Newest();
    return version && version->keys.IsUnchanged();
}

void LookupIndex::DropDamaged() {
    const auto one = Newest();
    const auto other = Published();
    if ((one && !one->keys.IsUnchanged()) || (other && other != one && !other->keys.IsUnchanged())) {
        Clear();
    }
}

const LakeTable *LookupIndex::FindTable(const LakeState &lake) const {
    const auto *name = lake.names.Find(definition.table.schema, definition.table.name);
    return name ? lake.tables.Find(name->id) : nullptr;
}

bool LookupIndex::IsUnchanged(const LakeMoment &one, const LakeMoment &other) const {
    if (!one.IsComparableTo(other) || one == other) {
        return one == other;
    }
    const auto lake = services.feed.Find(lake_id);
    const auto *table = lake ? FindTable(*lake) : nullptr;
    const auto [first, last] = std::minmax(one.snapshot, other.snapshot);
    return table && IsSameHistory(*lake, one) && IsSameHistory(*lake, other) && lake->snapshot_id >= last &&
           std::max(table->touched_snapshot, table->named_snapshot) <= first;
}

LookupIndex::Version LookupIndex::Newest() const {
    const Lock lock(mutex);
    return newest;
}

LookupIndex::Version LookupIndex::Published() const {
    const Lock lock(mutex);
    return published;
}

LookupIndex::Version LookupIndex::FindExact(const LakeMoment &moment, const TableShape &shape) const {
    for (auto version : {Newest(), Published()}) {
        if (version && *version->shape == shape && IsUnchanged(version->moment, moment)) {
            return version;
        }
    }
    return nullptr;
}

LookupIndex::Version LookupIndex::FindRecent(const LakeMoment &moment, const TableShape &shape,
                                             Duration max_staleness) {
    auto version = Published();
    if (!version || *version->shape != shape || !version->moment.IsComparableTo(moment)) {
        return nullptr;
    }
    if (version->moment.snapshot >= moment.snapshot || IsUnchanged(version->moment, moment)) {
        return version;
    }
    // The feed may not have seen this snapshot yet, or may be failing.
    NoteChange(moment.snapshot);
    const Lock lock(mutex);
    // The lag is that of the published version, and one that has come meanwhile may have another shape.
    return published == version && Lag() < max_staleness ? version : nullptr;
}

// Cleaning up deletes the files of expired snapshots together, so one file speaks for the others.
bool LookupIndex::HasLostFiles(duckdb::ClientContext &context, const TableVersion &version) const {
    const auto lake = services.feed.Find(lake_id);
    const auto *table = lake ? FindTable(*lake) : nullptr;
    if (!table || table->touched_snapshot <= version.moment.snapshot) {
        return false;
    }
    std::set<std::string_view> unread;
    for (const auto &file : version.files) {
        if (!file->Rows()) {
            unread.insert(file->listed.info.path);
        }
    }
    for (auto live = table->data_files.begin(); !unread.empty() && live != table->data_files.end(); ++live) {
        unread.erase(live->second.path);
    }
    return !unread.empty() && !duckdb::FileSystem::GetFileSystem(context).FileExists(std::string(*unread.begin()));
}

void LookupIndex::RequireRoom(const BuildTerms &terms) {
    const auto lake = services.feed.Find(lake_id);
    if (const auto *table = lake ? FindTable(*lake) : nullptr) {
        uint64_t row_count = 0;
        for (const auto &[id, file] : table->data_files) {
            row_count += file.row_count;
        }
        RequireRoomForKeys(KeyRun::SizeFor(row_count), rows->MakeSpace(terms, key_folder));
    }
}

LookupIndex::Version LookupIndex::Build(duckdb::ClientContext &context, TableReader &reader, const LakeMoment &moment,
                                        const std::shared_ptr<const TableShape> &shape, const BuildTerms &terms,
                                        const std::stop_token &stop) {
    const auto lock = LockUnlessStopped(building, reader.check_stop);
    if (auto version = FindExact(moment, *shape)) {
        return version;
    }
    if (terms.is_blocking && refusal && terms.max_disk_bytes <= refusal->max_disk_bytes &&
        terms.max_memory_bytes <= refusal->max_memory_bytes && IsUnchanged(refusal->moment, moment)) {
        throw NoRoom(refusal->reason);
    }
    RequireRoom(terms);
    const auto space = rows->MakeSpace(terms, key_folder);
    while (true) {
        try {
            return BuildOnNewest(context, reader, moment, shape, space, stop);
        } catch (const NoRoom &error) {
            // The new keys may fit alone, and else the index would never move again.
            if (terms.is_blocking || !Newest()) {
                refusal = {moment, terms.max_disk_bytes, terms.max_memory_bytes, error.what()};
                throw;
            }
            Clear();
        }
    }
}

LookupIndex::Version LookupIndex::BuildOnNewest(duckdb::ClientContext &context, TableReader &reader,
                                                const LakeMoment &moment,
                                                const std::shared_ptr<const TableShape> &shape, const Space &space,
                                                const std::stop_token &stop) {
    auto lake = services.feed.Find(lake_id);
    auto base = Newest();
    if (base && (!base->moment.IsComparableTo(moment) || (lake && !IsSameHistory(*lake, base->moment)))) {
        base = nullptr;
    }
    const auto read_feed = [&](bool must_cover) -> std::pair<std::shared_ptr<const LakeState>, TableId> {
        if (must_cover && lake && lake->error.empty() && lake->snapshot_id < moment.snapshot) {
            lake = services.feed.Sync(lake_id, stop);
        }
        const bool is_usable = lake && IsSameHistory(*lake, moment);
        const auto *name = is_usable ? lake->names.Find(definition.table.schema, definition.table.name) : nullptr;
        return {name ? lake : nullptr, name ? name->id : -1};
    };
    Lock lock(mutex);
    const auto holds_through = base && quiet.first <= base->moment.snapshot ? quiet.second : 0;
    lock.unlock();
    auto version = BuildVersion({context, reader, moment, shape, base.get(), read_feed, *rows, space, holds_through});
    lock.lock();
    if (Supersedes(*version, newest)) {
        newest = version;
    }
    return version;
}

void LookupIndex::Publish(Version version) {
    // The old version is freed with the argument, after the lock is released.
    const Lock lock(mutex);
    if (Supersedes(*version, published)) {
        std::erase_if(changes, [&](const Change &change) { return change.snapshot <= version->moment.snapshot; });
        published.swap(version);
    }
}

void LookupIndex::NoteChange(SnapshotId snapshot) {
    const Lock lock(mutex);
    const auto known = !changes.empty() ? changes.back().snapshot : published ? published->moment.snapshot : -1;
    if (snapshot <= known) {
        return;
    }
    if (changes.size() == MAX_DATED_CHANGES) {
        changes.back().snapshot = snapshot;
    } else {
        changes.push_back({snapshot, services.clock.Uptime()});
    }
}

void LookupIndex::NoteQuiet(SnapshotId touched, SnapshotId through) {
    const Lock lock(mutex);
    if (newest && touched <= newest->moment.snapshot) {
        quiet = {touched, through};
    }
    if (published && touched <= published->moment.snapshot) {
        std::erase_if(changes, [&](const Change &change) { return change.snapshot <= through; });
    }
}

Duration LookupIndex::Lag() const {
    return changes.empty() ? Duration::zero() : services.clock.Uptime() - changes.front().noted_at;
}

void LookupIndex::Clear() {
    std::array<Version, 2> freed;
    const Lock lock(mutex);
    freed = {std::move(newest), std::move(published)};
    changes.clear();
    quiet = {};
}

void LookupIndex::Sweep() {
    // Without a version, nothing says which files are still of use.
    if (const auto version = Newest()) {
        const auto terms = TermsFor(definition.options);
        if (terms.is_on_disk) {
            rows->shelf->RemoveAllBut(key_folder, KeyManifest::NeededNames(version->keys));
        }
        rows->Sweep(terms);
    }
}

void LookupIndex::RemoveKeysFromDisk() const {
    if (rows->shelf) {
        rows->shelf->RemoveFolder(key_folder);
    }
}

BuildTerms LookupIndex::TermsFor(const LookupOptions &options) {
    const auto lake = services.feed.Find(lake_id);
    // The table's indexes share the greatest of their limits, unless a hint has lowered this one's.
    const auto limit = [](uint64_t asked, uint64_t own, uint64_t shared) { return asked < own ? asked : shared; };
    return {.max_disk_bytes = limit(options.max_disk_bytes, definition.options.max_disk_bytes, rows->max_disk_bytes),
            .max_memory_bytes =
                limit(options.max_memory_bytes, definition.options.max_memory_bytes, rows->max_memory_bytes),
            // A lookup file is plain text, so an encrypted lake's must not reach the disk.
            .is_on_disk = rows->shelf && lake && !lake->encrypted &&
                          MayUseDirectory(services.connections.Database(), services.scratch_directory),
            .began = RowCache::Now(),
            .builds = &blocking_builds};
}

LookupIndexStatus LookupIndex::Status() const {
    LookupIndexStatus status{.definition = definition,
                             .probes = probes,
                             .hits = hits,
                             .blocking_builds = blocking_builds,
                             .background_builds = background_builds,
                             .fallback_scans = fallback_scans};
    const auto lake = services.feed.Find(lake_id);
    if (lake) {
        status.definition.table.database = lake->alias;
    }
    const auto version = Published();
    if (version) {
        status.snapshot = version->moment.snapshot;
        for (const auto &run : version->keys.LiveRuns()) {
            (run->IsOnDisk() ? status.disk_bytes : status.memory_bytes) += run->SizeBytes();
        }
        for (const auto &file : version->files) {
            status.data_files += file->listed.IsInlined() ? 0 : 1;
            status.cached_files += !file->listed.IsInlined() && file->Rows() ? 1 : 0;
        }
    }
    // Commits to other tables leave the version as good as new.
    const auto is_current = [&] {
        try {
            return IsUnchanged(version->moment, {version->moment.attachment, lake->epoch, lake->snapshot_id});
        } catch (const SqlError &) {
            // The table's name has become ambiguous, which the status shows as its error.
            return false;
        }
    };
    if (version && lake && lake->snapshot_id >= version->moment.snapshot && is_current()) {
        status.snapshot = lake->snapshot_id;
    } else {
        const Lock lock(mutex);
        status.lag = Lag();
    }
    return status;
}

} // namespace stoker
